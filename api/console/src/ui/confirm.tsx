import { Store, useStore } from "../api/store";
import { Button } from "./Button";
import { Dialog } from "./Dialog";

interface Question {
  title: string;
  /** What would be lost. */
  text: string;
  /** The label of the button that goes ahead. */
  verb: string;
}

const asked = new Store<(Question & { answer: (yes: boolean) => void }) | undefined>(undefined);

/** Asks before something that cannot be undone. */
export function confirm(question: Question): Promise<boolean> {
  return new Promise((answer) => asked.set({ ...question, answer }));
}

export function Confirmation() {
  const question = useStore(asked);
  if (!question) return null;
  const answer = (yes: boolean) => {
    asked.set(undefined);
    question.answer(yes);
  };
  return (
    <Dialog
      title={question.title}
      onCancel={() => answer(false)}
      actions={
        <>
          <Button onClick={() => answer(false)}>Cancel</Button>
          <Button kind="danger" onClick={() => answer(true)}>
            {question.verb}
          </Button>
        </>
      }
    >
      <p>{question.text}</p>
    </Dialog>
  );
}
