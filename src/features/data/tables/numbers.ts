// Numbers as spreadsheets display them.

const CURRENCY_CODES = "USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|BRL|MXN|SEK|NOK|DKK|PLN|CZK";
const UNIT = new RegExp(String.raw`[A-Z]{0,2}\p{Sc}|%|(?<!\p{L})(?:${CURRENCY_CODES}|kr\.?|zł|Kč|円|元)(?!\p{L})`, "u");
const PLAIN = { ".": /^-?\d+(\.\d+)?$/, ",": /^-?\d+(,\d+)?$/ };
const GROUPED = {
  // India groups by two above the thousands.
  ".": /^(\d*|[1-9]\d{0,2}(?:[,\s'’]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(\d+))?(e[-+]?\d{1,3})?$/i,
  ",": /^(\d*|[1-9]\d{0,2}(?:[.\s'’]\d{3})+)(?:,(\d+))?(e[-+]?\d{1,3})?$/i,
};
const CODE = /^(0\d+|\+\d{8,}|((25[0-5]|2[0-4]\d|1?\d?\d)(\.(?!$)|$)){4})$/;

/** The currency or percent sign in a value. */
export const unitOf = (text: string) => UNIT.exec(text)?.[0];

/** Digits that a number would damage: leading zeros, a phone number, an IP address, or more than a double holds. */
export const isCode = (text: string) => CODE.test(text) || (/^-?\d{16,}$/.test(text) && !Number.isSafeInteger(+text));

export function parseNumber(text: string, decimalMark: "." | ","): number | undefined {
  if (PLAIN[decimalMark].test(text)) return Number(decimalMark === "." ? text : text.replace(",", "."));
  const signed = text.normalize("NFKC").replace(UNIT, "").trim().replace(/[−–]/, "-");
  // Accountants put a loss in brackets, or its sign at the end.
  const negative = /^-(.+)$|^\((.+)\)$|^(.+)-$/.exec(signed);
  const digits = (negative?.slice(1).join("") ?? signed.replace(/^\+/, "")).trim();
  const [, whole = "", fraction = "", exponent = ""] = GROUPED[decimalMark].exec(digits) ?? [];
  if (!whole && !fraction) return undefined;
  const value = Number(`${negative ? "-" : ""}${whole.replace(/\D/g, "")}.${fraction}${exponent}`);
  return Number.isFinite(value) ? value : undefined;
}
