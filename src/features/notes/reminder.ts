// Tells "remember to restart the pool at 5pm", which asks for something to be done, from a note.

const anyOf = (...patterns: RegExp[]) => new RegExp(`\\b(?:${patterns.map(({ source }) => source).join("|")})\\b`, "i");

/** These pass, so a note that held one would soon be wrong. */
const FROM_NOW = anyOf(
  /tomorrow|tmrw|tonight|later today|this (?:morning|afternoon|evening|weekend)/,
  /next (?:week|month|year)|(?:this|next) (?:mon|tues|wednes|thurs|fri|satur|sun)day/,
  /in (?:\d{1,4}(?:\.\d)?|half an|an?|a few|a couple of|one|two|three|four|five|six|ten|fifteen|twenty|thirty) ?(?:m|h|(?:sec|second|min|minute|hr|hour|day|week|month)s?)/,
);

const MONTH =
  /(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?)/
    .source;

const TIME_OR_DAY = anyOf(
  /\d{1,2}(?:[:.]\d\d)? ?(?:[ap]\.?m|o'clock)/,
  /(?:at|by|before|after|around) (?:\d{1,2}[:h]\d\d|noon|midday|midnight|eod|(?:the )?end of (?:the )?day)/,
  /at \d{1,2}(?=$| to\b| today\b)/,
  /(?:mon|tues|wednes|thurs|fri|satur|sun)day|(?:on|by) (?:mon|tues?|wed|thu(?:rs)?|fri|sat|sun)|today$/,
  new RegExp(
    `(?:on|by) (?:\\d{4}-\\d\\d-\\d\\d|the \\d\\d?(?:st|nd|rd|th)|${MONTH} \\d\\d?\\w{0,2}|\\d\\d?\\w{0,2} ${MONTH})`,
  ),
);

/** "that backups run at 2am" states a lasting fact, so it is a note. The model can still save any other as one. */
export const isReminder = (text: string) => FROM_NOW.test(text) || (TIME_OR_DAY.test(text) && !/^that\b/i.test(text));
