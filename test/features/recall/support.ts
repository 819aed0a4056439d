import type { FakeThread, Someone } from "../../fakes/chat.js";
import { call, type Reply, say } from "../../fakes/claude.js";
import type { World } from "../../support/world.js";

let asked = 0;

/** Has the model take these turns and then answer. Gives the thread. */
export async function converse(
  world: World,
  where: string | FakeThread,
  question: string,
  { turns = [] as Reply[], answer = "", user = "ben" as Someone } = {},
) {
  const end = `END${asked++}X`;
  world.model.script(...turns, [say(`${answer} ${end}`)]);
  const posted = world.chat.post(where, user, `@bot ${question}`);
  await world.says(end);
  return typeof where === "string" ? posted : where;
}

/** The text of the last result that the model was given. */
export const lastResult = ({ model }: World) => model.requests.at(-1)?.results.at(-1)?.text ?? "";

export async function recall(world: World, where: string | FakeThread, query: string) {
  await converse(world, where, "look", { turns: [[call("recall", { query })]] });
  return lastResult(world);
}
