import { useEffect, useRef } from "react";
import { type NavigateOptions, useBeforeUnload, useBlocker, useNavigate } from "react-router";
import { confirm } from "./confirm";

/** Asks before the user leaves a page with unsaved work. It returns a way to leave without the question, for after a save. */
export function useUnsavedWork(isUnsaved: boolean) {
  const navigate = useNavigate();
  const isExcused = useRef(false);
  const blocker = useBlocker(
    ({ currentLocation, nextLocation }) => isUnsaved && !isExcused.current && currentLocation.pathname !== nextLocation.pathname,
  );
  useBeforeUnload((event) => {
    if (isUnsaved) event.preventDefault();
  });
  useEffect(() => {
    if (blocker.state !== "blocked") return;
    void confirm({ title: "Leave without saving?", text: "Your changes on this page will be lost.", verb: "Leave" }).then(
      (yes) => (yes ? blocker.proceed() : blocker.reset()),
    );
  }, [blocker]);

  return async (to: string, options?: NavigateOptions) => {
    isExcused.current = true;
    await navigate(to, options);
    isExcused.current = false;
  };
}
