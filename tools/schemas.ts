// Writes schemas/ from the zod schemas that the product itself reads files with.
import { writeFile } from "node:fs/promises";
import { ROUTES, repositorySchema, seatSchema, seatsFileSchema } from "@council/config";
import { z } from "zod";
import shipped from "../seats.json" with { type: "json" };

/** Draft 7 is the one that every editor knows. */
function toJson(schema: z.ZodType): object {
  return z.toJSONSchema(schema, { io: "input", target: "draft-7" });
}

function seatsFile(): z.ZodType {
  // The product takes a route in any letter case, which leaves an editor nothing to offer.
  const seat = seatSchema.extend({ route: z.enum(ROUTES).describe("How the model is reached.") });
  const overlay = seat
    .partial()
    .meta({ id: "overlay", description: "Laid, field by field, over the shipped seat." })
    .optional();
  const seats = z.object(Object.fromEntries(Object.keys(shipped.seats).map((name) => [name, overlay]))).catchall(seat);
  return seatsFileSchema.extend({ seats: seats.optional() }).meta({ title: "Council: seats.json" });
}

/** The text of each file, by its name. */
export function schemaFiles(): Record<string, string> {
  const schemas = {
    "council.schema.json": toJson(repositorySchema.meta({ title: "Council: .council.yml" })),
    "seats.schema.json": toJson(seatsFile()),
  };
  return Object.fromEntries(
    Object.entries(schemas).map(([name, json]) => [name, `${JSON.stringify(json, null, 2)}\n`]),
  );
}

if (process.argv[1] === import.meta.filename) {
  for (const [name, text] of Object.entries(schemaFiles()))
    await writeFile(new URL(`../schemas/${name}`, import.meta.url), text);
}
