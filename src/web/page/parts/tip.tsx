/** The one floating note that explains whatever is under the pointer or has the focus. */
import { type ComponentChildren, type JSX, render } from "preact";

const gap = 14;
const tip = Object.assign(document.createElement("div"), {
  id: "tip",
  role: "tooltip",
  ariaLive: "polite",
  hidden: true,
});

export function showTip(content: ComponentChildren, x: number, y: number): void {
  if (!tip.isConnected) document.body.append(tip);
  render(content, tip);
  tip.hidden = false;
  const { width, height } = tip.getBoundingClientRect();
  const left = Math.max(0, Math.min(x + gap, document.documentElement.clientWidth - width - gap));
  const top = y + gap + height > innerHeight ? y - gap - height : y + gap;
  tip.style.translate = `${Math.round(left)}px ${Math.round(top)}px`;
}

export function hideTip(): void {
  tip.hidden = true;
}

// A finger cannot leave what it points at, so its tip stays until the next touch.
addEventListener("pointerdown", hideTip, { capture: true });
addEventListener("keydown", ({ key }) => (key === "Escape" || key === "Tab") && hideTip(), { capture: true });
// Moving the focus may scroll the page, which must not hide the tip of what was focused.
addEventListener("scroll", () => !document.querySelector(":focus-visible") && hideTip());

interface TipHandlers {
  "aria-describedby": string;
  onPointerMove(event: PointerEvent): void;
  onPointerUp(event: PointerEvent): void;
  onPointerLeave(event: PointerEvent): void;
  onFocus(event: FocusEvent): void;
  onBlur(event: FocusEvent): void;
}

/** Attributes that give an element a tip, for the mouse, a finger and the keyboard alike. */
export function withTip(content: () => ComponentChildren): TipHandlers {
  return {
    "aria-describedby": tip.id,
    onPointerMove: (event) => showTip(content(), event.clientX, event.clientY),
    onPointerUp: (event) => event.pointerType === "touch" && showTip(content(), event.clientX, event.clientY),
    onPointerLeave: (event) => event.pointerType !== "touch" && hideTip(),
    onFocus(event): void {
      const element = event.currentTarget as Element;
      const { left, bottom } = element.getBoundingClientRect();
      if (element.matches(":focus-visible")) showTip(content(), left - gap, bottom - gap / 2);
    },
    onBlur: (event) => event.relatedTarget === null && hideTip(),
  };
}

export type Fact = readonly [label: string, value: string];

/** A title over a list of metrics. Facts that are `false` are left out. */
export function Facts(props: { title?: string; facts: readonly (Fact | false)[] }): JSX.Element {
  return (
    <>
      {props.title && <strong>{props.title}</strong>}
      <dl class="facts">
        {props.facts.map(
          (fact) =>
            fact && (
              <>
                <dt>{fact[0]}</dt>
                <dd>{fact[1]}</dd>
              </>
            ),
        )}
      </dl>
    </>
  );
}
