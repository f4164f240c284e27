import { Code, Workflow } from "lucide-react";
import { paths } from "../paths";
import { LinkButton } from "../ui/Button";

export function NewRuleButtons() {
  return (
    <>
      <LinkButton icon={Code} to={paths.newSqlRule()}>
        New SQL rule
      </LinkButton>
      <LinkButton icon={Workflow} to={paths.newFlow()}>
        New flow
      </LinkButton>
    </>
  );
}
