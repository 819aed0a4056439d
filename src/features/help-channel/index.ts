// A channel that the bot staffs: it answers questions that have no mention, and passes on those that it cannot answer.

import type { Feature } from "../../bot/feature.js";
import { HAND_OFF_GUIDE, handOff, pressAskPerson, pressSolved } from "./endings.js";
import { questions } from "./questions.js";
import { helpers, listen } from "./settings.js";
import { unanswered } from "./unanswered.js";
import { handOffContent, helpButtons } from "./views.js";

export const helpChannel: Feature = {
  settings: { listen, helpers },
  unaddressed: questions,
  commands: [unanswered],
  buttons: { solved: pressSolved, person: pressAskPerson },
  tools: [handOff],
  guides: { [handOff.name]: HAND_OFF_GUIDE },
  views: { handOff: handOffContent, helpButtons },
};
