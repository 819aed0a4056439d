// Loads a package that the operator installs only if they need it.
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";

const require = createRequire(import.meta.url);
const HERE = fileURLToPath(new URL(".", import.meta.url));

/**
 * Gives the package's main file, if it is installed. The working folder is searched too, because a thinkthread that is
 * installed globally, or run by npx or Docker, cannot import what is installed there.
 */
export function findPackage(name: string, folders = [HERE, process.cwd()]): string | undefined {
  try {
    return require.resolve(name, { paths: folders });
  } catch {
    return undefined;
  }
}

/** Gives a `require` that sees the package and its own dependencies, wherever they are installed. */
export const requireBeside = (name: string) => createRequire(findPackage(name) ?? import.meta.url);
