import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { Ajv, type ValidateFunction } from "ajv";
import formats from "ajv-formats";
import type { Json } from "./shapes.ts";

/** Each method returns the ways in which a message departs from GitHub's description. */
export interface Description {
  requestFaults(route: string, query: URLSearchParams, body: Json | undefined): string[];
  answerFaults(route: string, status: number, json: unknown): string[];
}

interface Content {
  required?: boolean;
  content?: Record<string, { schema?: Json }>;
}

interface Operation {
  parameters?: Json[];
  requestBody?: Content;
  responses: Record<string, Json>;
}

const DESCRIPTION = "@octokit/openapi/generated/ghes-3.19.json";

/** Any route may give these, and few list them. */
const GENERAL_STATUSES = [401, 403, 404, 422, 429, 500, 502, 503];
const BASIC_ERROR = { $ref: "#/components/schemas/basic-error" };
const ANNOTATIONS = new Set(["example", "examples", "discriminator", "default"]);

export function loadDescription(): Description {
  const document: { paths: Record<string, Record<string, Operation>> } = JSON.parse(
    readFileSync(createRequire(import.meta.url).resolve(DESCRIPTION), "utf8"),
  );
  const ajv = new Ajv({ strict: false, validateSchema: false, inlineRefs: false, code: { optimize: false } });
  formats.default(ajv);
  const added = new Set<string>();
  const compiled = new Map<Json, ValidateFunction>();

  function resolve<T = Json>(node: Json): T {
    if (typeof node.$ref !== "string") return node as T;
    const steps = node.$ref.split("/").slice(1);
    return steps.reduce<unknown>((parent, step) => (parent as Json)[step], document) as T;
  }

  /** OpenAPI 3.0's dialect as JSON Schema. Only the components that a schema reaches are given to ajv. */
  function convert(schema: Json): Json {
    if (typeof schema.$ref === "string") {
      const name = schema.$ref.split("/").at(-1) ?? "";
      if (!added.has(name)) {
        added.add(name);
        ajv.addSchema(convert(resolve(schema)), name);
      }
      return { $ref: name };
    }
    const { nullable, ...rest } = schema;
    const kept = Object.entries(rest).filter(([keyword]) => !ANNOTATIONS.has(keyword));
    const plain = Object.fromEntries(kept.map(([keyword, value]) => [keyword, convertInside(keyword, value)]));
    return nullable ? { if: { type: "null" }, else: plain } : plain;
  }

  function convertInside(keyword: string, value: unknown): unknown {
    if (/^(all|any|one)Of$/.test(keyword)) return (value as Json[]).map(convert);
    if (/^(items|additionalProperties)$/.test(keyword) && typeof value === "object") return convert(value as Json);
    if (keyword !== "properties") return value;
    return Object.fromEntries(Object.entries(value as Json).map(([name, each]) => [name, convert(each as Json)]));
  }

  function faults(schema: Json, value: unknown, label: string): string[] {
    const validate = compiled.get(schema) ?? ajv.compile(convert(schema));
    compiled.set(schema, validate);
    return validate(value) ? [] : [ajv.errorsText(validate.errors?.slice(-5), { dataVar: label })];
  }

  function operation(route: string): Operation {
    const [method = "", path = ""] = route.split(" ");
    const described = document.paths[path]?.[method.toLowerCase()];
    if (!described) throw new Error(`GitHub's description has no ${route}`);
    return described;
  }

  /** The description lets any field through, but a misspelt one does nothing on GitHub. */
  function unknownFields(schema: Json, value: unknown): string[] {
    if (Array.isArray(value))
      return value.flatMap((item) => unknownFields(resolve((schema.items ?? {}) as Json), item));
    const known = schema.properties as Record<string, Json> | undefined;
    if (!known || typeof value !== "object" || value === null) return [];
    return Object.entries(value).flatMap(([name, inner]) =>
      known[name] ? unknownFields(resolve(known[name]), inner) : [`unknown field ${name}`],
    );
  }

  return {
    requestFaults(route: string, query: URLSearchParams, body: Json | undefined): string[] {
      const { parameters = [], requestBody } = operation(route);
      const described = parameters.map((each) => resolve<{ name: string; in: string; schema: Json }>(each));
      const queryFaults = [...query].flatMap(([name, value]) => {
        const schema = described.find((each) => each.in === "query" && each.name === name)?.schema;
        if (!schema) return [`unknown parameter ${name}`];
        return faults(schema, schema.type === "integer" ? Number(value) : value, name);
      });
      const schema = requestBody?.content?.["application/json"]?.schema;
      if (!body) return requestBody?.required ? [...queryFaults, "the body is missing"] : queryFaults;
      if (!schema) return [...queryFaults, "no body is expected"];
      return [...queryFaults, ...faults(schema, body, "body"), ...unknownFields(resolve(schema), body)];
    },
    answerFaults(route: string, status: number, json: unknown): string[] {
      const response = operation(route).responses[status];
      if (!response)
        return GENERAL_STATUSES.includes(status) ? faults(BASIC_ERROR, json, "answer") : ["unlisted status"];
      const schema = resolve<Content>(response).content?.["application/json"]?.schema;
      return schema ? faults(schema, json, "answer") : [];
    },
  };
}
