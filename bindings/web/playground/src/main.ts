// Starts the playground, or says why this browser can't run it.

import { showMessage, showProgress } from "./cover.ts";
import { messageOf } from "./dom.ts";
import { compileModule } from "./module.ts";
import { missingFeatures } from "./support.ts";

async function start(): Promise<void> {
  const missing = missingFeatures();
  if (missing.length > 0) {
    document.body.classList.add("unsupported");
    return showMessage({
      title: "This browser can't run the playground",
      text:
        `It lacks ${missing.join(" and ")}. The playground needs Chrome 137, Firefox 131, Safari 18.4 or later, ` +
        "with graphics acceleration switched on.",
    });
  }
  try {
    const [module, { startPage }] = await Promise.all([compileModule(showProgress), import("./page.ts")]);
    await startPage(module);
  } catch (error) {
    showMessage({
      title: "The playground did not load",
      text: "Check your connection, and try again. Your stored effects are not affected.",
      detail: messageOf(error),
      action: { label: "Try again", run: () => location.reload() },
    });
  }
}

void start();
