import type { ComponentChildren, JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Note } from "../../../model/profile.ts";

interface CardProps {
  readonly title: string;
  /** A few words beside the title that say what is shown. */
  readonly about?: ComponentChildren;
  readonly tools?: ComponentChildren;
  readonly children: ComponentChildren;
}

export function Card({ title, about, tools, children }: CardProps): JSX.Element {
  return (
    <section class="card" aria-label={title}>
      <header>
        <h2>{title}</h2>
        <p class="soft">{about}</p>
        {tools && <div class="tools">{tools}</div>}
      </header>
      {children}
    </section>
  );
}

/** Stands where a card would, and says why there is none. */
export function LeftOut({ title, children }: { title: string; children: ComponentChildren }): JSX.Element {
  return (
    <p class="left-out">
      <strong>{title}</strong> {children}
    </p>
  );
}

/** A sentence from an analysis, in which backquotes mark what to type. */
export function Prose({ text }: { text: string }): JSX.Element {
  return <>{text.split(/`([^`]+)`/).map((part, at) => (at % 2 ? <code key={at}>{part}</code> : part))}</>;
}

export function Notes({ notes }: { notes: readonly Pick<Note, "message">[] }): JSX.Element | null {
  if (notes.length === 0) return null;
  return (
    <ul class="notes" aria-label="Notes">
      {notes.map(({ message }) => (
        <li key={message}>
          <Prose text={message} />
        </li>
      ))}
    </ul>
  );
}

interface ChoiceProps<T extends string> {
  readonly label: string;
  readonly options: readonly T[];
  readonly value: T;
  onChange(value: NoInfer<T>): void;
}

export function Choice<T extends string>({ label, options, value, onChange }: ChoiceProps<T>): JSX.Element | null {
  if (options.length < 2) return null;
  return (
    <fieldset class="choice" aria-label={label}>
      {options.map((option) => (
        <button type="button" key={option} aria-pressed={option === value} onClick={() => onChange(option)}>
          {option}
        </button>
      ))}
    </fieldset>
  );
}

/** A search box, and a test of whether a text holds every word typed into it. The test is `null` while the box is empty. */
export function useSearch(label: string): [found: ((text: string) => boolean) | null, box: JSX.Element] {
  const [query, setQuery] = useState("");
  const found = useMemo(() => {
    const words = query.toLowerCase().split(/\s+/).filter(Boolean);
    return words.length === 0 ? null : (text: string) => words.every((word) => text.toLowerCase().includes(word));
  }, [query]);
  const onInput = (event: Event): void => setQuery((event.currentTarget as HTMLInputElement).value);
  return [
    found,
    <input key="search" type="search" placeholder="Search" aria-label={label} value={query} onInput={onInput} />,
  ];
}
