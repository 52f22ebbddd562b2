/** A fault of the store whose message is fit to show an operator as it is. */
export class StoreError extends Error {}

export class StoreUnreachableError extends StoreError {
  override name = "StoreUnreachableError";
}

export class StoreInUseError extends StoreError {
  override name = "StoreInUseError";
}

export class StoreFormatError extends StoreError {
  override name = "StoreFormatError";
}

export function asError(thrown: unknown): Error {
  return thrown instanceof Error ? thrown : new Error(String(thrown));
}
