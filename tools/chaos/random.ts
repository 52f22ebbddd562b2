import { createHash } from "node:crypto";

export interface Random {
  /** From 0 up to, but not including, 1. */
  fraction(): number;
  shuffled<Item>(items: readonly Item[]): Item[];
  /** Deals every card once before any comes again, so that a short run still meets them all. */
  deck<Card>(cards: readonly Card[]): () => Card;
}

/** Each `purpose` has a stream of its own, so that the timing of one kind of fault does not change another's. */
export function seededRandom(seed: number, purpose: string): Random {
  let drawn = 0;

  function fraction(): number {
    return createHash("sha256").update(`${seed}|${purpose}|${drawn++}`).digest().readUInt32BE() / 2 ** 32;
  }

  function shuffled<Item>(items: readonly Item[]): Item[] {
    const ranked = items.map((item) => ({ item, rank: fraction() }));
    return ranked.sort((one, other) => one.rank - other.rank).map(({ item }) => item);
  }

  function deck<Card>(cards: readonly Card[]): () => Card {
    let left: Card[] = [];
    return () => {
      if (left.length === 0) left = shuffled(cards);
      return left.pop() as Card;
    };
  }

  return { fraction, shuffled, deck };
}
