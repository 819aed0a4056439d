/** Builds an SDK's client with these variables out of its sight. No option stops the SDKs from reading some of them. */
export function withoutVariables<Client>(names: RegExp, create: () => Client): Client {
  const hidden = Object.entries(process.env).filter(([name]) => names.test(name));
  for (const [name] of hidden) delete process.env[name];
  try {
    return create();
  } finally {
    Object.assign(process.env, Object.fromEntries(hidden));
  }
}
