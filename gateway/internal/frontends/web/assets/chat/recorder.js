// Recording a voice note.
import { t } from "../words.js";

// Transcription services tell a recording's format by its extension.
const formats = [["audio/webm", "webm"], ["audio/ogg", "ogg"], ["audio/mp4", "m4a"]];

// record starts the microphone. done gets the file when the recording ends, unless it was cancelled.
export async function record(done) {
  const [mimeType, extension] = formats.find(([type]) => globalThis.MediaRecorder?.isTypeSupported(type)) ?? [];
  if (!isSecureContext) throw new Error(t("Browsers allow recording only over https, or on the gateway's own machine."));
  if (!mimeType) throw new Error(t("This browser cannot record."));
  const stream = await navigator.mediaDevices.getUserMedia({ audio: true }).catch(({ name }) => {
    throw new Error(name === "NotAllowedError" ? t("The microphone is blocked. Allow it in this site's settings.") : t("No microphone could be opened."));
  });
  const recorder = new MediaRecorder(stream, { mimeType, audioBitsPerSecond: 32_000 });
  const chunks = [];
  let cancelled = false;
  const ended = new Promise((resolve) => {
    recorder.ondataavailable = ({ data }) => chunks.push(data);
    recorder.onstop = () => {
      stream.getTracks().forEach((track) => track.stop());
      const file = new File(chunks, "voice-note." + extension);
      resolve(done(!cancelled && file.size > 0 ? file : undefined));
    };
  });
  recorder.start();
  return {
    began: Date.now(),
    stop(keep = true) {
      cancelled ||= !keep;
      recorder.stop();
      return ended;
    },
  };
}
