// As much of SQLite's syntax as it takes to know which tables to load before a query runs.

const TOKEN = /--.*|\/\*[\s\S]*?(?:\*\/|$)|(?:'[^']*')+|(?:"[^"]*")+|(?:`[^`]*`)+|\[[^\]]*\]|[\w$\u0080-\uffff]+|\S/g;
const BEFORE_A_TABLE = /^(from|join)$/i;
const ENDS_FROM = /^(select|values|with|where|group|having|window|order|limit|union|intersect|except)$/i;

const tokensOf = (query: string) => (query.match(TOKEN) ?? []).filter((token) => !/^(--|\/\*)/.test(token));

function unquoted(token: string): string {
  const [quote = ""] = token;
  if (quote === "[") return token.slice(1, -1);
  return "'\"`".includes(quote) ? token.slice(1, -1).replaceAll(quote + quote, quote) : token;
}

export const identifier = (name: string) => `\`${name.replaceAll("`", "``")}\``;

/** The tables that a query reads, as it spells them. Its aliases and its own WITH tables are not among them. */
export function tablesNamed(query: string): string[] {
  const tokens = tokensOf(query);
  const names = new Map<string, string>();
  const own = new Set<string>();
  /** For each open bracket, the clause that is being read. */
  const clauses: string[] = [""];
  let expectsTable = false;
  for (const [at, token] of tokens.entries()) {
    const [before = "", after = ""] = [tokens[at - 1], tokens[at + 1]];
    const isName = /^([\w\u0080-\uffff]|["'`[].)/s.test(token) && !ENDS_FROM.test(token);
    const isDescribed = before === "(" && /table_x?info$/i.test(tokens[at - 2] ?? "");
    const key = unquoted(token).toLowerCase();
    if (isName && after !== "(" && (expectsTable || isDescribed || /^in$/i.test(before)) && !names.has(key))
      names.set(key, unquoted(token));
    if (clauses.at(-1) === "with" && /^(with|recursive|,)$/i.test(before)) own.add(key);

    if (token === "(") clauses.push(expectsTable ? "from" : "");
    else if (token === ")") clauses.pop();
    else if (BEFORE_A_TABLE.test(token)) clauses.splice(-1, 1, "from");
    else if (ENDS_FROM.test(token)) clauses.splice(-1, 1, token.toLowerCase());
    expectsTable = BEFORE_A_TABLE.test(token) || (/^[(,]$/.test(token) && clauses.at(-1) === "from");
  }
  return [...names].flatMap(([key, name]) => (own.has(key) ? [] : name));
}

/** Tells whether a query may read a column: by its name, or through `*`, a NATURAL JOIN or `IN table`. */
export function columnFilter(query: string): (column: string) => boolean {
  const tokens = tokensOf(query).map((token) => token.toLowerCase());
  const readsAll = tokens.some((token, at) => {
    const next = tokens[at + 1];
    return (
      token === "natural" || (token === "*" && (next === "from" || next === ",")) || (token === "in" && next !== "(")
    );
  });
  const names = new Set(tokens.map(unquoted));
  return (column) => readsAll || names.has(column.toLowerCase());
}

export const hasSeveralStatements = (query: string) =>
  tokensOf(query).some((token, at, tokens) => token !== ";" && tokens[at - 1] === ";");

/** SQLite takes a misspelt "column" for a string, and totals it as 0. In backticks it is an error. */
export const withStrictQuotes = (query: string) =>
  query.replace(TOKEN, (token) => (/^".*"$/s.test(token) ? identifier(unquoted(token)) : token));
