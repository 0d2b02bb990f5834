// What the pages of tables and views share.
import { may } from "../api.js";
import { accessTab } from "./access.js";
import { dropButton, frame, protectButton, protectionOf } from "./frame.js";

/**
 * Access is the last tab of both.
 * @param {import("./frame.js").Address} address
 * @param {(rights: {writes: boolean, manages: boolean}) => import("./frame.js").Tab[]} tabsFor
 */
export async function relationPage(address, tabsFor) {
  const { place } = address;
  const [protection, writes, manages] = await Promise.all([
    protectionOf(place),
    may("write", place),
    may("manage", place),
  ]);
  const tools = manages && [protectButton(place, protection), dropButton(place)];
  return frame(address, [...tabsFor({ writes, manages }), ["access", "Access", () => accessTab(place, manages)]], {
    tools,
    protection,
  });
}
