/** Builds an SDK's client with these variables out of its sight. No option stops the SDKs from reading some of them. */
export function withoutVariables<Client>(names: RegExp, create: () => Client): Client {
  const { env } = process;
  // The SDK is shown a copy, because the real environment may belong to a program that embeds the bot.
  process.env = Object.fromEntries(Object.entries(env).filter(([name]) => !names.test(name)));
  try {
    return create();
  } finally {
    process.env = env;
  }
}
