// Finds the secrets among variables, headers and command-line arguments.
// Ordinary values stay out, since masking them would garble results.
import { percentDecoded } from "../util/decode.js";

const SHORTEST_SECRET = 6;
/** In a URL with no password, a shorter user name is taken to be an account, such as "postgres", and not a key. */
const SHORTEST_KEY_AS_USER = 16;

// The patterns for names are tried on the UPPER_SNAKE form, so they fit `apiToken`, `--api-key` and `X-Auth` too.
const SECRET_NAME =
  /KEY(?!BOARD|CLOAK|MAP|SPACE|WORD)|TOKEN(?!I[SZ]ER)|SECRET|PASSW(OR)?D|PASSPHRASE|CREDENTIAL|(^|_)(PASS|PWD|PAT|AUTH|AUTHORIZATION|COOKIE(?!_NAME|_DOMAIN)|SIG|SIGNATURE)(_|$)/;
/** Under these names, even a value that looks like a number or a short path is a secret. */
const PASSWORD_NAME = /(PASS(WORD|WD|PHRASE)?|PWD|SECRET)$/;
/** Names that end like this, such as AUTH_METHOD, hold a setting and not a secret. */
const SETTING_NAME = /(PROVIDER|TYPE|MODE|METHOD|SCHEME|STRATEGY|PREFIX)$/;
const SHELL_FOLDERS = ["PWD", "OLDPWD"];

/** Numbers that are too short to be keys, switches and paths. */
const ORDINARY =
  /^(\d{1,9}(\.\d+)?|true|false|enabled|disabled|required|optional|(~|\.{1,2})?(\/[\p{L}\d_.@ -]+)+\/?|[\w./-]+\.(json|pem|key|p12|txt|ya?ml)|[a-z]:\\.*)$/iu;
const KNOWN_PREFIX =
  /^(sk-|[sr]k_(live|test)_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xapp-|AKIA|AIza|eyJ)[\w.-]{12,}$/;
/** Quoted, in braces, up to a semicolon, or up to a space. */
const PASSWORD_SETTING =
  /(?<![^\s;])(?:password|passwd|pwd) ?= ?(?:'([^']{1,256})'|"([^"]{1,256})"|\{([^}]{1,256})\}|([^;=]{1,256})(?=;)|([^\s;]+))/gi;
const GO_DSN = /^(?:\w+:\/\/)?[^\s:]*:(?!\/\/)(\S+)@(?:tcp[46]?\(|unix\(|\/)/;
/** Finds a credential inside other text, such as headers that are given as JSON. */
const EMBEDDED = /(?:\bBearer |\b(?:password|pwd)=)([^\s"';&]+)/gi;

const upperSnake = (name: string) =>
  name
    .replace(/([a-z])([A-Z])/g, "$1_$2")
    .replace(/[^a-z]+/gi, "_")
    .toUpperCase();

/** The secrets in one value, given what it is called. */
export function secretsIn(name: string, value: string): string[] {
  const credential = /^(?:[\w-]*bearer|basic|token)\s+(\S+)$/i.exec(value)?.[1];
  const whole = isSecret(name, value) ? [value, value.replace(/^Bot /i, "")] : [];
  const found = [
    ...(credential ? [credential] : whole),
    ...secretsInUrl(value),
    ...passwordsIn(value),
    ...(/_PROXY$/i.test(name) ? proxyLoginIn(value) : []),
    ...(/^OTEL_\w+_HEADERS$/i.test(name) ? headerValuesIn(value) : []),
  ];
  return found.filter((secret) => secret.length >= SHORTEST_SECRET);
}

/**
 * Like `secretsIn`, but also finds anything that looks like a key, under any name or in a URL's path. Use it for an MCP
 * server's settings. It would misfire on a process's environment, which is full of commit hashes and ids.
 */
export function secretsInSetting(name: string, value: string): string[] {
  const parts = value.includes("://") && URL.canParse(value) ? value.split(/[/@#]|[?&](?:[\w.-]+=)?/) : [value];
  return [...secretsIn(name, value), ...parts.filter(looksLikeKey)];
}

/** Reads `--token x`, `--token=x`, `TOKEN=x` and `Authorization: x`. */
export function secretsInArguments(args: string[]): string[] {
  return args.flatMap((argument, index) => {
    const flag = args[index - 1] ?? "";
    const isFlagValue = /^-[\w-]+$/.test(flag) && !argument.startsWith("--");
    return secretsInArgument(isFlagValue ? flag : "", argument);
  });
}

function secretsInArgument(name: string, argument: string): string[] {
  const [, innerName, value] = /^([\w.-]+)(?:=|:(?!\/\/)\s*)(.+)$/s.exec(argument) ?? [];
  return [...secretsInSetting(name, argument), ...(innerName && value ? secretsInArgument(innerName, value) : [])];
}

function isSecret(name: string, value: string): boolean {
  if (!SECRET_NAME.test(upperSnake(name))) return false;
  if (/^[a-z][\w+.-]*:\/\//i.test(value)) return !/_(URL|URI|ENDPOINT)$/.test(upperSnake(name));
  return !isOrdinary(name, value);
}

/** Whether a value is no secret, though its name sounds like one. */
function isOrdinary(name: string, value: string): boolean {
  if (SHELL_FOLDERS.includes(name) || SETTING_NAME.test(upperSnake(name))) return true;
  const isKeyWithSlashes = /^\/(?=.*\d)(?=.*[A-Z])[A-Za-z0-9/]{30,}$/.test(value);
  const isPassword = PASSWORD_NAME.test(upperSnake(name)) && /^(\d+|\/[^/]+)$/.test(value);
  return !isKeyWithSlashes && !isPassword && ORDINARY.test(value);
}

function looksLikeKey(value: string): boolean {
  const longestRun = value.split(/[-_]/).reduce((longest, run) => (run.length > longest.length ? run : longest));
  const isRandom = /^[\w+=-]{24,}$/.test(value) && longestRun.length >= 16 && /\d[a-z]+\d/i.test(longestRun);
  return isRandom || KNOWN_PREFIX.test(value);
}

/** This uses patterns because `URL` rejects JDBC addresses, lists of hosts and connection strings. */
function secretsInUrl(value: string): string[] {
  const [, user = "", password] = /:\/\/([^\s:/?#]*)(?::([^\s/]*))?@/.exec(value) ?? [];
  const credential = password || (user.length >= SHORTEST_KEY_AS_USER ? user : "");
  const parameters = Array.from(value.matchAll(/[?&;] ?([\w.-]+)=([^&;#\s]+)/g)).flatMap(([, key = "", item = ""]) =>
    isSecret(key, item) ? item : [],
  );
  return [credential, ...parameters].flatMap((part) => [part, percentDecoded(part)]);
}

/** The passwords in a connection string that is no URL: libpq's, ADO's, ODBC's or Go's. */
function passwordsIn(value: string): string[] {
  const matches = [...value.matchAll(PASSWORD_SETTING), ...value.matchAll(EMBEDDED), GO_DSN.exec(value) ?? []];
  return matches.map((match) => match.slice(1).join("").trim()).filter((found) => !isOrdinary("password", found));
}

/** A proxy's address may have no scheme. With its user name, even a short password is long enough to mask. */
function proxyLoginIn(address: string): string[] {
  const [, login, password] = /^([^:]*:(.+))@/.exec(address.replace(/^\w+:\/\//, "")) ?? [];
  if (!login || !password) return [];
  const inHeader = Buffer.from(percentDecoded(login)).toString("base64");
  return [login, password, percentDecoded(login), percentDecoded(password), inHeader];
}

/** OpenTelemetry's headers are written `name=value,name=value`. A collector's key can go by any name, so all count. */
function headerValuesIn(list: string): string[] {
  return list.split(",").flatMap((pair) => {
    const value = pair.slice(pair.indexOf("=") + 1).trim();
    return [value, ...secretsIn("authorization", percentDecoded(value))];
  });
}
