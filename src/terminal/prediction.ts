import type { Prediction } from "../analysis/predict/results.ts";
import { formatRatio, formatSeconds, formatShare } from "../model/units.ts";
import { joinSections, noteLines, paragraph, type Screen } from "./screen.ts";

/** A smaller change is within the error of the replay. */
const leastShare = 0.005;

function outcomeOf({ measuredSeconds, predictedSeconds }: Prediction): string {
  const saved = measuredSeconds - predictedSeconds;
  const size = `${formatSeconds(Math.abs(saved))} (${formatShare(Math.abs(saved) / measuredSeconds)})`;
  if (Math.abs(saved) <= leastShare * measuredSeconds) return "That gains nothing.";
  return saved > 0
    ? `That saves ${size}, a speed-up of ${formatRatio(measuredSeconds / predictedSeconds)}.`
    : `That adds ${size}.`;
}

export function predictionText(screen: Screen, prediction: Prediction): string {
  const { change, measuredSeconds, predictedSeconds, limit, warnings } = prediction;
  const times = `about ${formatSeconds(predictedSeconds)} in place of ${formatSeconds(measuredSeconds)}`;
  return joinSections([
    [
      ...paragraph(screen, `With ${change}, the run would take ${times}. ${outcomeOf(prediction)}`, { tone: "strong" }),
      ...paragraph(screen, limit),
    ],
    warnings.flatMap((warning) => noteLines(screen, warning)),
  ]);
}
