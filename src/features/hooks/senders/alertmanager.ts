import { codeBlock } from "../../../chat/markdown/escape.js";
import type { AlertSender } from "../report.js";
import { readGroup } from "./alert-group.js";
import { bearsSecret } from "./proofs.js";

export const alertmanager: AlertSender = {
  name: "Alertmanager",
  proof: "the hook's secret as a bearer token or a basic password",
  verify: bearsSecret,
  read: readGroup,
  setup: (url, variable) => [
    "Add this receiver to `alertmanager.yml`, and route alerts to it:",
    codeBlock(
      `receivers:
  - name: thinkthread
    webhook_configs:
      - url: ${url}
        send_resolved: true
        http_config:
          authorization:
            credentials: <the value of ${variable}>`,
      "yaml",
    ),
  ],
};
