import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { readConfig } from "../../../src/toolbox/mcp/config/read.js";
import { channelSlug } from "../../../src/toolbox/mcp/config/variables.js";
import { configure, variable } from "./harness.js";

const read = (content: object | string, env = {}) => readConfig(configure(content, env).options);
const ENTRIES = '{ "café": { "command": "run", "args": ["--port", 80] } }';

describe("pasted configs", () => {
  test.each<[string, string | Buffer]>([
    ["mcpServers", `{ "mcpServers": ${ENTRIES} }`],
    [
      "servers, with a BOM, comments and a trailing comma",
      `\uFEFF{\r\n// pasted\r\n"servers": ${ENTRIES}, /* end */\r\n}`,
    ],
    ["an editor's settings", `{ "editor.fontSize": 12, "mcp": { "servers": ${ENTRIES} } }`],
    ["a second block pasted under the first", `{ "mcpServers": {}, "mcpServers": ${ENTRIES} }`],
    ["a web page's code block", `\`\`\`json\n{\n\u00A0\u00A0"mcpServers": ${ENTRIES} }\n\`\`\`\n`],
    ["null for a setting left out", `{ "mcpServers": ${ENTRIES.replace('"args"', '"env": null, "args"')} }`],
    ["UTF-16", Buffer.from(`\uFEFF{ "mcpServers": ${ENTRIES} }`, "utf16le")],
    ["Windows-1252", Buffer.from(`{ "mcpServers": ${ENTRIES} }`, "latin1")],
  ])("reads %s", async (_name, content) => {
    expect(await read(content)).toMatchObject({
      servers: [{ name: "café", target: { command: "run", args: ["--port", "80"] } }],
      faults: [],
    });
  });

  test("a missing or empty file has no servers and no fault", async () => {
    const { options } = configure("// nothing yet\n");
    expect(await readConfig(options)).toEqual({ servers: [], unstarted: [], faults: [] });
    rmSync(options.configPath);
    expect(await readConfig(options)).toEqual({ servers: [], unstarted: [], faults: [] });
  });

  test("an envFile is read as the bot's own .env is", async () => {
    const { options, folder } = configure({ entry: { command: "run", envFile: "x.env" } });
    writeFileSync(join(folder, "x.env"), "PASSWORD=ab#cd # a comment\nNAME=“two words”\n");
    expect((await readConfig(options)).servers[0]?.target).toMatchObject({
      env: { PASSWORD: "ab#cd", NAME: "two words" },
    });
    writeFileSync(join(folder, "x.env"), Buffer.alloc(100));
    expect((await readConfig(options)).faults[0]?.cause).toContain("is not a text file");
  });

  test("a hook's secret reaches no server, by an envFile or by name", async () => {
    const name = "THINKTHREAD_HOOK_PROD_SECRET";
    const entries = {
      filed: { command: "run", envFile: "x.env" },
      named: { command: "run", env: { A: variable(name) } },
    };
    const { options, folder } = configure(entries, { [name]: "hook-secret-1" });
    writeFileSync(join(folder, "x.env"), `${name}=hook-secret-1\nOTHER=kept`);
    const { servers, faults } = await readConfig(options);
    expect(servers.map(({ target }) => target.env)).toEqual([{ OTHER: "kept" }]);
    expect(faults[0]?.cause).toContain("no server is given a hook's secret");
  });

  test("fills each form of variable, once", async () => {
    const forms = [
      "A",
      "env:A",
      "B:-else",
      "input:api-key",
      "input:region",
      "userHome",
      "workspaceFolder",
      "OWN",
      "FILED",
    ];
    const entry = {
      command: "~/run",
      args: [...forms.map(variable), `$${variable("A")}`],
      env: { OWN: "own" },
      envFile: "x.env",
    };
    const content = JSON.stringify({ inputs: [{ id: "region", default: "eu" }], servers: { entry } });
    const { options, folder } = configure(content, { A: variable("B"), B: "", API_KEY: "key", HOME: "/home/ana" });
    writeFileSync(join(folder, "x.env"), "FILED=filed");
    const a = variable("B");
    expect((await readConfig(options)).servers[0]?.target).toMatchObject({
      command: "/home/ana/run",
      args: [a, a, "else", "key", "eu", "/home/ana", folder, "own", "filed", variable("A")],
    });
  });

  test.each([
    ["npx -y some-server", ["npx", "-y", "some-server"]],
    [`run --root="a b" 'c "d"' C:\\e ${variable("DIR")}/f`, ["run", "--root=a b", 'c "d"', "C:\\e", "my files/f"]],
    ['"./my server" --fast', ["./my server", "--fast"]],
    ["./my server", ["./my server"]],
    ["my server", ["my server"]],
    ["/opt/Not Installed/run", ["/opt/Not Installed/run"]],
    ["KEY=value run", ["KEY=value run"]],
  ])("the command %j is split only when it is a command line", async (command, [program, ...args]) => {
    const { options, folder } = configure({ entry: { command, args: ["last"] } }, { DIR: "my files" });
    writeFileSync(join(folder, "my server"), "");
    expect((await readConfig(options)).servers[0]?.target).toMatchObject({ command: program, args: [...args, "last"] });
  });

  test("the shipped examples are off, and well-formed when switched on", async () => {
    const shipped = readFileSync(new URL("../../../mcp_config.json", import.meta.url), "utf8");
    const off = await read(shipped);
    expect([off.servers, off.faults]).toEqual([[], []]);
    const on = await read(shipped.replaceAll('"enabled": false', '"enabled": true'), { GITHUB_TOKEN: "token" });
    expect(on.faults).toEqual([]);
    expect(on.servers.map(({ name }) => name)).toContain("sqlite");
  });
});

describe("faults", () => {
  test.each([
    ['{\n"mcpServers": {\n"a": {}\n"b": {} } }', "line 4: comma expected"],
    [
      '{ "mcpServers": {\n"a": { "command": "C:\\Users" } } }',
      "line 2: invalid escape character. Write each backslash twice",
    ],
    ['{ "mcpServers":\n[] }', "line 2: expected"],
    ['{ "sqlite": { "command": "run" } }', 'expected { "mcpServers"'],
  ])("the file %j", async (content, cause) => {
    await expect(read(content)).rejects.toThrow(cause);
  });

  test.each([
    [{ command: "run", env: { KEY: variable("ABSENT") } }, "ABSENT is not set"],
    [{ command: "run", args: [variable("constructor")] }, "constructor is not set"],
    [{ command: "run", args: [variable("command:pick")] }, "only an editor"],
    [{ command: "run", args: "-y" }, '"args" must be a list'],
    [{ command: "run", enabled: "false" }, '"enabled" must be true or false'],
    [{ command: "run", channels: [1234] }, '"channels.0" must be text in quotes'],
    [{ command: "run", channel: ["C1"] }, 'Did you mean "channels"'],
    [{ command: "run", timeout: "60" }, "seconds (under 1000) or milliseconds"],
    [{ command: "run", disabledTools: "drop" }, '"disabledTools" must be a list of tool names'],
    [{ command: "run", sandboxEnabled: true }, '"sandboxEnabled" is a restriction that the bot cannot enforce'],
    [{ command: "run", allowWrite: false }, "cannot enforce"],
    [{ command: "run", enableResources: false }, "cannot enforce"],
    [{ command: "run", allowedDirectories: [] }, "cannot enforce"],
    [{ command: "run", disableTools: ["drop"] }, "cannot enforce"],
    [{ url: "localhost:3000" }, "http://"],
    [{ url: `http://localhost/${variable("channel")}` }, 'only in "args" and "env"'],
    [{ url: "http://localhost", headers: { Key: "a\nb" } }, "line break"],
    [{ url: "http://localhost", oauth: { grant: "client_credentials" } }, "needs a clientId"],
    [{}, 'needs a "command"'],
    [null, "must be an object"],
  ])("the entry %j names its line and costs only itself", async (entry, cause) => {
    const { servers, faults } = await read(
      `{ "servers": {\n"good": { "command": "run" },\n"bad": ${JSON.stringify(entry)} } }`,
    );
    expect(servers.map(({ name }) => name)).toEqual(["good"]);
    expect(faults).toMatchObject([{ subject: "bad", cause: expect.stringContaining(cause) }]);
    expect(faults[0]?.cause).toContain("mcp_config.json line 3");
  });

  test.each([
    [{ isActive: false }, {}],
    [{}, { mcp: { excluded: ["off"] } }],
    [{}, { mcp: { allowed: ["on"] } }],
    [{}, { excludeMCPServers: ["off"] }],
    [{}, { allowMCPServers: ["on"] }],
  ])("a server is switched off by %j in its entry or %j beside it", async (entry, beside) => {
    const mcpServers = { on: { command: "run", isActive: true }, off: { command: "run", ...entry } };
    expect(await read(JSON.stringify({ mcpServers, ...beside }))).toMatchObject({
      servers: [{ name: "on" }],
      unstarted: [{ name: "off", state: "disabled" }],
      faults: [],
    });
  });

  test("warns of a repeated name and of a key with no effect", async () => {
    const { servers, faults } = await read(
      '{ "servers": { "a": { "command": "x", "sandboxEnabled": false }, "a": {} } }',
    );
    expect(servers).toHaveLength(1);
    expect(faults.map(({ cause }) => cause).join()).toMatch(/"sandboxEnabled" is not supported.*earlier server/);
  });
});

test("finds secrets by name and by shape, and leaves ordinary values", async () => {
  const shaped = `ghp_${"x".repeat(30)}`;
  const { servers } = await read(
    {
      local: {
        command: "run",
        args: [
          "--api-key",
          "secret-1",
          "--token=secret-2",
          "postgres://ana:secret%403@db/shop",
          "--header",
          "Authorization: Bearer secret-4",
          `x${variable("DB_PASSWORD")}`,
          "@modelcontextprotocol/server-memory",
          "--root",
          "/srv/data",
        ],
        env: {
          apiToken: "secret-6",
          OTHER: shaped,
          LOG_LEVEL: "verbose",
          TOKEN_FILE: "/etc/token",
          MAX_TOKENS: "100000",
        },
      },
      remote: {
        url: "https://example.test/s/a1b2c3d4e5f6a7b8c9d0e1f2a3/mcp?api_key=secret-7&region=europe",
        headers: { Authorization: "Bearer secret-8", "X-Team": "platform" },
      },
    },
    { DB_PASSWORD: "secret-5" },
  );
  const numbered = [1, 2, 4, 5, 6, 7, 8].map((number) => `secret-${number}`);
  const expected = [...numbered, "secret%403", "secret@3", shaped, "a1b2c3d4e5f6a7b8c9d0e1f2a3"];
  expect(servers.flatMap(({ secrets }) => secrets).sort()).toEqual(expected.sort());
});

test("paths, numbers and settings are no secrets, whatever they are called", async () => {
  const env = {
    GOOGLE_APPLICATION_CREDENTIALS: "/etc/gcp/service.json",
    SSH_KEY: "/home/ops/.ssh/id_rsa",
    MAX_TOKENS: "10000000",
    AUTH_PROVIDER: "microsoft",
    DB_PASSWORD: "20261225",
  };
  const args = [variable("PWD"), "--key-prefix", "invoices"];
  const { servers } = await read({ local: { command: "run", args, env } }, { PWD: "/workspace" });
  expect(servers[0]?.secrets).toEqual(["20261225"]);
});

test("finds the password in a connection string", async () => {
  const args = ["app:secret-1@tcp(db:3306)/shop", "password=secret-2 host=db"];
  const { servers } = await read({ local: { command: "run", args, env: { DB: "host=db password='secret 3'" } } });
  expect(servers[0]?.secrets).toEqual(expect.arrayContaining(["secret-1", "secret-2", "secret 3"]));
});

test.each([
  ["is switched off", '"a": { "enabled": false, SETTINGS }'],
  ["is faulty", '"a": { "timeout": -1, SETTINGS }'],
  ["repeats a name", '"a": { "command": "run" }, "a": { SETTINGS }'],
  ["is in a file that does not parse", '"b": { "command": "run" } "a": { SETTINGS }'],
])("finds the secrets of an entry that %s", async (_name, entries) => {
  const settings = JSON.stringify({
    command: "run --token secret-1",
    args: ["--api-key", "secret-2", "postgres://ana:secret-3@db/shop"],
    env: { DB_PASSWORD: "secret-4", API_KEY: variable("PLAIN"), TOKEN: variable("ABSENT"), LOG_LEVEL: "verbose" },
    headers: { Authorization: "Bearer secret-6" },
    oauth: { clientSecret: "secret-7" },
  });
  const content = `{ "servers": { ${entries.replace("SETTINGS", settings.slice(1, -1))} } }`;
  const { options, secrets } = configure(content, { PLAIN: "secret-5" });
  await readConfig(options).catch(() => {});
  expect(new Set(secrets)).toEqual(new Set([1, 2, 3, 4, 5, 6, 7].map((number) => `secret-${number}`)));
});

test("a channel's slug is a safe file name that no other channel has, even ignoring case", () => {
  const key = fc.oneof(fc.stringMatching(/^[aA:_./]{0,3}$/), fc.string({ unit: "binary", maxLength: 300 }));
  const property = fc.property(key, key, (one, other) => {
    expect(channelSlug(one)).toMatch(/^[\w-]{1,100}$/);
    expect(channelSlug(one).toLowerCase() === channelSlug(other).toLowerCase()).toBe(one === other);
  });
  fc.assert(property, { seed: 1 });
});

test("secrets are found in comments, overridden values, defaults and a disabled entry's envFile", async () => {
  const { folder, options, secrets } = configure(
    `{ "inputs": [{ "id": "crm", "password": true, "default": "input-default-1" }],
      "mcpServers": {
        // "old": { "command": "npx", "args": ["--token",
        //   "in-arguments-1"], "env": { "API_KEY": "in\\/comment-1", "REGION": "europe-west1" } },
        /* "db": { "url": "https://db.example/mcp", "headers": { "Authorization": "Bearer in-header-1" } }, */
        // The previous token: in-prose-1
        "on": { "command": "node", "env": { "A_KEY": "replaced-1", "A_KEY": "${variable("A_KEY:-fallback-1")}" } },
        "off": { "command": "node", "disabled": true, "envFile": "off.env" } } }`,
    { A_KEY: "current-1" },
  );
  writeFileSync(join(folder, "off.env"), "B_KEY=in-file-1\n# B_KEY=in-file-2");
  await readConfig(options);
  expect(secrets.sort().join(" ")).toBe(
    "current-1 fallback-1 in-arguments-1 in-file-1 in-file-2 in-header-1 in-prose-1 in/comment-1 input-default-1 replaced-1",
  );
});
