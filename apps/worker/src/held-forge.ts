import type { Forge, ForgeWriter } from "@council/forge";
import type { RunningJob } from "@council/queue";

/** The forge for one job: a worker that has lost the job's lock stops before each write. */
export function heldForge(forge: Forge, job: RunningJob): Forge {
  function held<Arguments extends unknown[], Result>(
    write: (...given: Arguments) => Promise<Result>,
  ): (...given: Arguments) => Promise<Result> {
    return async (...given) => {
      await job.assertHeld();
      return write(...given);
    };
  }
  const writer: ForgeWriter = {
    postReview: held(forge.postReview),
    dismissReview: held(forge.dismissReview),
    postComment: held(forge.postComment),
    editComment: held(forge.editComment),
    acknowledge: held(forge.acknowledge),
    ensureLabel: held(forge.ensureLabel),
    postStatus: held(forge.postStatus),
    merge: held(forge.merge),
    updateBranch: held(forge.updateBranch),
  };
  return { ...forge, ...writer };
}
