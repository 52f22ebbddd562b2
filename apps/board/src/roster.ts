import type { Announcement, Records, Sitting } from "@council/records";
import type { SeatName } from "@council/rules";

export interface Roster {
  sitting: Sitting | null;
  announcements: Map<SeatName, Announcement>;
  /** Every seat that is enabled or announced: standing seats first, the tie-break last. */
  names: SeatName[];
}

export async function readRoster(records: Records): Promise<Roster> {
  const [sitting, announcements] = await Promise.all([records.sitting.get("council"), records.announcements.list()]);
  const others = [...(sitting?.enabled ?? []), ...announcements.keys()].toSorted();
  const names = [...new Set([...(sitting?.standing ?? []), ...others])];
  const isTieBreak = (seat: SeatName): number => Number(seat === sitting?.tieBreak);
  return { sitting, announcements, names: names.toSorted((one, other) => isTieBreak(one) - isTieBreak(other)) };
}
