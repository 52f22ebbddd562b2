import { expect, test } from "vitest";
import { z } from "zod";
import { wholeList } from "./lists.ts";

const row = z.object({ id: z.number() });

/** A server that pages by two, and runs `afterCall` on its list between calls. */
function server(ids, { afterCall = () => {}, total = () => ids.length } = {}) {
  return {
    async page(_path, _row, { page = 1 }) {
      const answer = { rows: ids.slice(page * 2 - 2, page * 2).map((id) => ({ id })), total: total() };
      afterCall(ids);
      return answer;
    },
  };
}

const idsOf = async (api) => (await wholeList(api, "/list", row)).map(({ id }) => id);

test("rows that leave the list while it is read take no other row with them", async () => {
  const ids = [1, 2, 3, 4, 5, 6, 7, 8, 9];

  const read = await idsOf(server(ids, { afterCall: (list) => list[0] < 4 && list.shift() }));

  expect(read).toEqual(expect.arrayContaining([4, 5, 6, 7, 8, 9]));
});

test("a row that arrives between the read and the count is not taken for a fault", async () => {
  const api = server([], { total: () => 1, afterCall: (list) => list.length === 0 && list.push(1) });

  expect(await idsOf(api)).toEqual([1]);
});

test.each([
  [7, "fewer rows"],
  [null, "no X-Total-Count"],
  [1_000_000, "longer than"],
])("a list whose total is %s is an error, never a partial answer", async (total, words) => {
  await expect(idsOf(server([1, 2, 3], { total: () => total }))).rejects.toThrow(words);
});
