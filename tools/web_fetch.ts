import { defineTool } from "thinkthread";

// Every tool file is imported at start-up, so the libraries behind these wait for the first call.
const loadGuard = () => import("./lib/web/guard.js");
const loadReader = () => import("./lib/web/read.js");

export default defineTool<{ url: string; page?: number }>({
  name: "web_fetch",
  description:
    "Read a web page as Markdown, or a text, JSON or XML file as it is. Long content comes in pages of under 20,000 " +
    "characters. Copy the URL exactly from a person or a result: one that you compose has to wait for approval. " +
    "It does not run JavaScript, sign in, or read PDFs and images.",
  input_schema: {
    type: "object",
    properties: {
      url: { type: "string", minLength: 1, maxLength: 8000, description: "An http or https URL." },
      page: { type: "integer", minimum: 1, description: "From 1. Leave it out at first; the result names the next." },
    },
    required: ["url"],
  },
  readOnly: true,
  /** A URL that the model composed could carry the thread's data out in its path or query. */
  async needsApproval({ url }, { thread, channel }) {
    const { isListedSite, parseTarget } = await loadGuard();
    try {
      if (isListedSite(channel.sites, parseTarget(url))) return false;
    } catch {
      // `execute` refuses it with the same error, so there is nothing to approve.
      return false;
    }
    return !(await thread.hasSeenUrl(url));
  },
  async execute({ url, page }, context) {
    const { isListedSite, parseTarget } = await loadGuard();
    const target = parseTarget(url);
    const { sites } = context.channel;
    // A listed site may redirect to wherever its query says, which would carry a composed URL to any host.
    const isOnlyListed = isListedSite(sites, target) && !(await context.thread.hasSeenUrl(url));
    return (await loadReader()).readPage(target, page, context, isOnlyListed ? sites : undefined);
  },
});
