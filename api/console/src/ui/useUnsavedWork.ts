import { useEffect } from "react";
import { type NavigateOptions, useBeforeUnload, useBlocker, useNavigate } from "react-router";
import { confirm } from "./confirm";

/** How many forms have unsaved work. One can be in a dialog over another. */
let unsaved = 0;
let isExcused = false;

/** Has the user asked before they leave unsaved work. It returns a way to leave without the question, for after a save. */
export function useUnsavedWork(isUnsaved: boolean) {
  const navigate = useNavigate();
  useEffect(() => {
    if (!isUnsaved) return;
    unsaved++;
    return () => {
      unsaved--;
    };
  }, [isUnsaved]);
  return (to: string, options?: NavigateOptions) => excused(() => navigate(to, options));
}

async function excused(leave: () => void | Promise<void>) {
  isExcused = true;
  await leave();
  isExcused = false;
}

/** Does the asking. It is the shell's, since the router takes only one blocker. */
export function useAskBeforeLeaving() {
  const blocker = useBlocker(
    ({ currentLocation, nextLocation }) => unsaved > 0 && !isExcused && currentLocation.pathname !== nextLocation.pathname,
  );
  useBeforeUnload((event) => {
    if (unsaved > 0) event.preventDefault();
  });
  useEffect(() => {
    if (blocker.state !== "blocked") return;
    void confirm({ title: "Leave without saving?", text: "Your changes on this page will be lost.", verb: "Leave" }).then(
      (yes) => (yes ? blocker.proceed() : blocker.reset()),
    );
  }, [blocker]);
}
