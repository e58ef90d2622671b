/** Control characters but tab and line feed, and the marks that reorder text. */
const STEERS_A_TERMINAL = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;

/** Someone else's text made safe to print: what a terminal would act on is shown as an escape. */
export function printable(text: string): string {
  return text
    .replaceAll('\r\n', '\n')
    .replace(STEERS_A_TERMINAL, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`);
}
