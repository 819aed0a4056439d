/** A PDF of one page that holds this text. */
export const pdf = (text: string) =>
  Buffer.from(`%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R
/Resources<</Font<</F <</Type/Font/Subtype/Type1/BaseFont/Helvetica>> >> >> >> endobj
4 0 obj <</Length ${text.length + 28}>> stream\nBT /F 12 Tf 9 99 Td (${text}) Tj ET\nendstream endobj
trailer <</Root 1 0 R>>`);
