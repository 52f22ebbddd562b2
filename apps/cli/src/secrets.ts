import { type Environment, keyVariableOf, type Seat, secretsIn } from "@council/config";
import { type Redactor, redactor } from "@council/wording";

/** Besides the usual names, whatever variables the seats are told to use. */
export function redactorFor(environment: Environment, seats: Seat[]): Redactor {
  const names = seats.flatMap((seat) =>
    [
      keyVariableOf(seat) ?? [],
      (seat.passVariables ?? []).filter((name) => /KEY|TOKEN|SECRET|PASS/i.test(name)),
    ].flat(),
  );
  return redactor([...secretsIn(environment), ...names.flatMap((name) => environment[name] ?? [])]);
}
