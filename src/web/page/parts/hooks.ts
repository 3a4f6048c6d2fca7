import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

/** The width of the element that is given the reference; 0 until it is laid out. */
export function useWidth(): [RefObject<HTMLDivElement | null>, number] {
  const box = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const measure = (): void => setWidth(box.current?.clientWidth ?? 0);
    const observer = new ResizeObserver(() => requestAnimationFrame(measure));
    if (box.current) observer.observe(box.current);
    measure();
    // No frame is drawn between the start of printing and its layout, so the observer would come too late.
    addEventListener("beforeprint", measure);
    return () => {
      observer.disconnect();
      removeEventListener("beforeprint", measure);
    };
  }, []);
  return [box, width];
}

/** Gives a function that runs `act` at once and then at most once in each period, ending with the last request. */
export function useThrottled(milliseconds: number, act: () => void): () => void {
  const state = useRef({ act, timer: 0, wanted: false }).current;
  state.act = act;
  useLayoutEffect(() => () => clearTimeout(state.timer), []);
  const run = (): void => {
    state.timer = state.wanted ? window.setTimeout(run, milliseconds) : 0;
    if (state.wanted) state.act();
    state.wanted = false;
  };
  return () => {
    state.wanted = true;
    if (state.timer === 0) run();
  };
}

/** Keeps the keyboard's focus inside an element whose content is replaced: on the same control, or else on the first. */
export function useKeptFocus<Box extends HTMLElement>(): RefObject<Box | null> {
  const box = useRef<Box>(null);
  const focused = box.current?.contains(document.activeElement) ? (document.activeElement as HTMLElement) : null;
  useLayoutEffect(() => {
    if (!focused || document.activeElement !== document.body) return;
    const next = focused.isConnected
      ? focused
      : box.current?.querySelector<HTMLElement>("a, input, [tabindex='0'], button");
    next?.focus({ preventScroll: true });
  });
  return box;
}
