// Schemas for the fields of payloads. Senders add and drop fields, so only those that name an incident are required.
import { z } from "zod";

export const id = z.union([z.string().min(1), z.number()]).transform(String);

/** Empty if it is missing or is no text. `catch` would be much slower, as it builds an error for each missing field. */
export const text = z
  .unknown()
  .optional()
  .transform((value) => (typeof value === "string" || typeof value === "number" ? String(value) : ""));

/** In milliseconds. Alertmanager writes the year 1 for a time that has not come. */
export const time = text.transform((given) => (Date.parse(given) > 0 ? Date.parse(given) : undefined));

export const optional = <Schema extends z.ZodType>(schema: Schema) => schema.optional().catch(undefined);

/** Leaves out what is empty. */
export const joined = (separator: string, ...parts: (string | false | undefined)[]) =>
  parts.filter(Boolean).join(separator);

/** A line of "name: value" for each field that has a value. */
export const listed = (fields: Record<string, string | undefined>) =>
  joined("\n", ...Object.entries(fields).map(([name, value]) => value && `${name}: ${value}`));
