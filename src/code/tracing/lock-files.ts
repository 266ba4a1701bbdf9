/** Where each language installs its packages, and the files that say which versions. */
const PACKAGES: [installed: RegExp, lockFile: RegExp][] = [
  [
    /[\\/]node_modules[\\/]/,
    /(?<=^|\/)(package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|yarn\.lock|bun\.lockb?)$/,
  ],
  [
    /[\\/](site|dist)-packages[\\/]/,
    /(?<=^|\/)((uv|poetry|pdm|Pipfile)\.lock|pylock\.toml|requirements([^/]*|\/[^/]+)\.txt)$/,
  ],
]

export const isLockFile = (name: string): boolean => PACKAGES.some(([, lockFile]) => lockFile.test(name))

/** For a file of an installed package: what the names of its lock files match. */
export function lockFilesOf(path: string): RegExp | undefined {
  return PACKAGES.find(([installed]) => installed.test(path))?.[1]
}
