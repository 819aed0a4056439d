// The hosts that web_fetch may read unasked. Tools get them as `context.channel.sites`.

import type { Feature } from "../../bot/feature.js";
import { setTo } from "../../commands/command.js";
import { listOf } from "../../commands/parse.js";
import { UserError } from "../../util/errors.js";
import { clip } from "../../util/text.js";

const SITE = /^(?:https?:\/\/)?(\*\.)?([\p{L}\p{M}\p{N}_.-]+|\[[\da-f:]+\])(?::(\d{1,5}))?\/?$/iu;

/** As a URL spells it: in lower case and ASCII. */
function parseSite(word: string): string {
  const [, subdomains = "", written = "", port] = SITE.exec(word) ?? [];
  const host = URL.parse(`https://${written}:${port ?? ""}`)?.hostname.replace(/\.$/, "");
  if (!host || host.split(".").includes("")) {
    throw new UserError(
      `"${clip(word, 60)}" is not a host. Give a whole one with no path, such as docs.example.com, or *.example.com for its subdomains.`,
    );
  }
  if (subdomains && !/\.[a-z]/.test(host))
    throw new UserError(`*.${host} is not the subdomains of one site. Write it as in *.example.com.`);
  return `${subdomains}${host}${port ? `:${Number(port)}` : ""}`;
}

/** Whether `listed` already allows all that `site` does. */
function covers(listed: string, site: string): boolean {
  const spellings = [site, site.replace(/:\d+$/, "")];
  return spellings.some((each) => (listed.startsWith("*.") ? each.endsWith(listed.slice(1)) : each === listed));
}

export const sites: Feature = {
  settings: {
    sites: {
      usage: "<hosts, or *.domain for subdomains>",
      default: () => [],
      show: (hosts) => hosts.join(", ") || "none",
      parse: (text) => setTo([...new Set(listOf(text).map(parseSite))]),
      widens: (before, after) => after.sites.some((site) => !before.sites.some((listed) => covers(listed, site))),
    },
  },
};
