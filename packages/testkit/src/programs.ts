import { access, constants, mkdir, writeFile } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { lock } from "proper-lockfile";

const CONDA_CACHE = fileURLToPath(new URL("../../../.cache/conda", import.meta.url));

/** Gitea and its git are about 100 MB, which a slow line needs minutes for. */
const INSTALL_DEADLINE_MS = 600_000;
const LOCK_RETRY_MS = 250;

/** A program is not installed and could not be fetched. */
class ProgramUnavailableError extends Error {
  constructor(program: string, reason: string) {
    super(`${program} is not available: ${reason}`);
    this.name = "ProgramUnavailableError";
  }
}

/** For `catch`: why a program is unavailable. Any other fault is thrown again, since it is no reason to skip a test. */
export function unavailableReason(error: unknown): string {
  if (error instanceof ProgramUnavailableError) return error.message;
  throw error;
}

export async function findOnPath(binary: string): Promise<string | null> {
  for (const folder of (process.env.PATH ?? "").split(delimiter).filter(Boolean)) {
    if (await allows(join(folder, binary), constants.X_OK)) return join(folder, binary);
  }
  return null;
}

/** The path of `binary`: from PATH, or else from the conda-forge package `spec`. */
export async function findProgram(spec: string, binary: string): Promise<string> {
  return (await findOnPath(binary)) ?? condaProgram(spec, binary);
}

/** Installs a conda-forge package (`name` or `name=version`) into the cache folder once, and returns its binary's path. */
export async function condaProgram(spec: string, binary: string): Promise<string> {
  const prefix = join(CONDA_CACHE, spec.replaceAll(/[^\w.-]/g, "-"));
  if (!(await allows(installedMark(prefix), constants.F_OK))) await install(spec, binary, prefix);
  const program = join(prefix, "bin", binary);
  if (await allows(program, constants.X_OK)) return program;
  throw new ProgramUnavailableError(binary, `the conda-forge package ${spec} has no bin/${binary}`);
}

async function install(spec: string, binary: string, prefix: string): Promise<void> {
  const micromamba = await findOnPath("micromamba");
  if (micromamba === null) {
    throw new ProgramUnavailableError(binary, "install it, or install micromamba to have it fetched from conda-forge");
  }
  await mkdir(CONDA_CACHE, { recursive: true });
  const release = await lock(CONDA_CACHE, {
    retries: { retries: INSTALL_DEADLINE_MS / LOCK_RETRY_MS, factor: 1, minTimeout: LOCK_RETRY_MS },
  });
  try {
    if (await allows(installedMark(prefix), constants.F_OK)) return;
    // The installer alone keeps the caller's environment, which holds their proxy and certificate settings.
    const result = await execa(
      micromamba,
      ["create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge", spec],
      { timeout: INSTALL_DEADLINE_MS, reject: false, stdin: "ignore" },
    );
    if (result.failed) {
      throw new ProgramUnavailableError(binary, `micromamba failed: ${result.stderr || result.shortMessage}`);
    }
    await writeFile(installedMark(prefix), "");
  } finally {
    await release();
  }
}

/** Written last, so that an interrupted install is never taken for a whole one. */
function installedMark(prefix: string): string {
  return join(prefix, ".installed");
}

function allows(path: string, mode: number): Promise<boolean> {
  return access(path, mode).then(
    () => true,
    () => false,
  );
}
