import type { Redis, Result } from "ioredis";
import type { Store } from "../backend.ts";

declare module "ioredis" {
  interface RedisCommander<Context> {
    storeList(index: string): Result<[string, string][], Context>;
    storePut(index: string, key: string, value: string, ttlMs: number): Result<null, Context>;
    storeClaim(index: string, key: string, value: string, ttlMs: number): Result<string, Context>;
    storeRemove(index: string, key: string, ...ifValue: string[]): Result<null, Context>;
    storeAdd(index: string, ttlMs: number, keysAndAmounts: (string | number)[]): Result<number[], Context>;
  }
}

// Each entry is a key of its own, which Redis frees on time. A sorted set per table, scored by expiry, serves `list`;
// it is pruned on every write and expires with its last entry. (Hash fields cannot expire before Redis 7.4.)
const PRELUDE = `
local index = KEYS[1]
local function entry(key) return index .. ':' .. key end
local function track(key, ttl)
  local time = redis.call('TIME')
  local now = time[1] * 1000 + math.floor(time[2] / 1000)
  redis.call('ZREMRANGEBYSCORE', index, '-inf', now - 1)
  redis.call('ZADD', index, now + ttl, key)
  if redis.call('PTTL', index) < tonumber(ttl) then redis.call('PEXPIRE', index, ttl) end
end
local function put(key, value, ttl)
  redis.call('SET', entry(key), value, 'PX', ttl)
  track(key, ttl)
end`;

const SCRIPTS = {
  storeList: `
    local live = {}
    for _, key in ipairs(redis.call('ZRANGE', index, 0, -1)) do
      local value = redis.call('GET', entry(key))
      if value then live[#live + 1] = {key, value} else redis.call('ZREM', index, key) end
    end
    return live`,
  storePut: "put(ARGV[1], ARGV[2], ARGV[3])",
  storeClaim: `
    local held = redis.call('GET', entry(ARGV[1]))
    if held then return held end
    put(ARGV[1], ARGV[2], ARGV[3])
    return ARGV[2]`,
  storeRemove: `
    if ARGV[2] and redis.call('GET', entry(ARGV[1])) ~= ARGV[2] then return end
    redis.call('DEL', entry(ARGV[1]))
    redis.call('ZREM', index, ARGV[1])`,
  storeAdd: `
    local sums = {}
    for i = 2, #ARGV, 2 do
      if redis.call('EXISTS', entry(ARGV[i])) == 0 then put(ARGV[i], '0', ARGV[1]) end
      sums[#sums + 1] = redis.call('INCRBY', entry(ARGV[i]), ARGV[i + 1])
    end
    return sums`,
};

export function createRedisStore(redis: Redis): Store {
  for (const [name, script] of Object.entries(SCRIPTS)) {
    redis.defineCommand(name, { numberOfKeys: 1, lua: `${PRELUDE}\n${script}` });
  }
  return {
    get: (table, keys) => redis.mget(keys.map((key) => `${indexOf(table)}:${key}`)),
    list: (table) => redis.storeList(indexOf(table)),
    async put(table, key, value, ttlMs): Promise<void> {
      await redis.storePut(indexOf(table), key, value, ttlMs);
    },
    claim: (table, key, value, ttlMs) => redis.storeClaim(indexOf(table), key, value, ttlMs),
    async remove(table, key, ifValue): Promise<void> {
      await redis.storeRemove(indexOf(table), key, ...(ifValue === undefined ? [] : [ifValue]));
    },
    add: (table, amounts, ttlMs) => redis.storeAdd(indexOf(table), ttlMs, amounts.flat()),
  };
}

function indexOf(table: string): string {
  return `council:store:${encodeURIComponent(table)}`;
}
