/* Turns DWARF call frame information into one rule for each address, and caches the rules.
 *
 * A file's .eh_frame_hdr is a sorted index of its functions. It leads to the function's frame description entry (FDE),
 * which shares a common information entry (CIE) with others. Both hold instructions that say, for each range of the
 * function's code, where the caller's stack pointer (the canonical frame address) and saved registers are. */
#include <string.h>

#include "unwind/unwind.h"

/* DWARF's numbers of the registers. On other processors no rule is known, and a call path is its call site. */
#if defined(__x86_64__)
enum { STACK_POINTER = 7, FRAME_POINTER = 6 };
#elif defined(__aarch64__)
enum { STACK_POINTER = 31, FRAME_POINTER = 29 };
#else
enum { STACK_POINTER = 254, FRAME_POINTER = 254 };
#endif

/* ---- Numbers as DWARF writes them ---- */

#define TAKE(type, at)                   \
  __extension__({                        \
    type taken;                          \
    memcpy(&taken, *(at), sizeof taken); \
    *(at) += sizeof taken;               \
    taken;                               \
  })

static int64_t take_leb128(const uint8_t **at, bool is_signed) {
  uint64_t value = 0;
  unsigned shift = 0, byte;
  do {
    byte = *(*at)++;
    value |= (uint64_t)(byte & 0x7f) << shift;
  } while ((shift += 7) < 64 && byte & 0x80);
  return is_signed && shift < 64 && byte & 0x40 ? value | -(1ull << shift) : value;
}

static uint64_t take_unsigned(const uint8_t **at) { return take_leb128(at, false); }
static int64_t take_signed(const uint8_t **at) { return take_leb128(at, true); }

/* The low four bits of an encoding give the number's size. Callers need only lengths, so the base is not added. */
static uint64_t take_encoded(const uint8_t **at, unsigned encoding) {
  unsigned size = encoding & 7;
  return size == 1   ? take_unsigned(at)
         : size == 2 ? TAKE(uint16_t, at)
         : size == 3 ? TAKE(uint32_t, at)
                     : TAKE(uint64_t, at);
}

/* ---- The instructions ---- */

enum { UNCHANGED, UNDEFINED, AT_OFFSET, AT_REGISTER, NOT_FOLLOWED };
/* Where a register was saved: at an offset from the canonical frame address, or from the register `base`. */
typedef struct {
  uint8_t how, base;
  int32_t offset;
} location;

/* The canonical frame address is the register `stack.base` plus an offset, or with AT_REGISTER is stored there. */
typedef struct {
  location stack, frame, return_address;
} row;

enum { MOST_REMEMBERED = 4 };
typedef struct {
  /* The address that the row is wanted for, and that which the instructions have reached. */
  rs_word wanted, reached;
  uint64_t code_unit, return_register;
  int64_t data_unit;
  row now, initial, remembered[MOST_REMEMBERED];
  unsigned remembered_count;
} interpreter;

static void save(interpreter *state, uint64_t number, location where) {
  if (number == FRAME_POINTER) state->now.frame = where;
  if (number == state->return_register) state->now.return_address = where;
}

static void restore(interpreter *state, uint64_t number) {
  save(state, number, number == FRAME_POINTER ? state->initial.frame : state->initial.return_address);
}

enum { OP_DEREFERENCE = 0x06, OP_LITERAL_0 = 0x30, OP_REGISTER_0 = 0x70 };

/* Compilers and the C library write three expressions. Two are a register plus an offset: as the address of a saved
 * register, and followed by a load for the canonical frame address. They describe frames with a realigned stack, and
 * signal frames. The third describes the 16-byte stubs of a procedure linkage table, which push one word part way. */
static location take_expression(const uint8_t **at, bool of_stack, rs_word wanted) {
  size_t length = take_unsigned(at);
  const uint8_t *next = *at, *end = *at += length;
  if (length < 2 || (unsigned)(*next - OP_REGISTER_0) >= 32) return (location){.how = NOT_FOLLOWED};
  location where = {AT_REGISTER, *next++ - OP_REGISTER_0, 0};
  where.offset = take_signed(&next);
  if (of_stack ? next + 1 == end && *next == OP_DEREFERENCE : next == end) return where;
  if (of_stack && end - next == 9 && !memcmp(next, "\x80\x00\x3f\x1a", 4))
    return (location){AT_OFFSET, where.base, where.offset + ((int)(wanted % 16) >= next[4] - OP_LITERAL_0 ? 8 : 0)};
  return (location){.how = NOT_FOLLOWED};
}

/* Carries out one instruction. The comments give DWARF's names without DW_CFA_. */
static bool interpret_one(interpreter *state, const uint8_t **at) {
  row *now = &state->now;
  unsigned code = *(*at)++;
  /* Three instructions hold their first operand in their own low bits. */
  uint64_t number = code & 0x3f;
  switch (code > 0x3f ? code & 0xc0 : code) {
    case 0x00: /* nop */
    case 0x2d: /* AARCH64_negate_ra_state */
      return true;
    case 0x40: /* advance_loc */
      state->reached += number * state->code_unit;
      return true;
    case 0x02: /* advance_loc1 */
      state->reached += TAKE(uint8_t, at) * state->code_unit;
      return true;
    case 0x03: /* advance_loc2 */
      state->reached += TAKE(uint16_t, at) * state->code_unit;
      return true;
    case 0x04: /* advance_loc4 */
      state->reached += TAKE(uint32_t, at) * state->code_unit;
      return true;
    case 0x05: /* offset_extended */
    case 0x11: /* offset_extended_sf */
      number = take_unsigned(at);
      __attribute__((fallthrough));
    case 0x80: /* offset */
      save(state, number, (location){AT_OFFSET, 0, take_leb128(at, code == 0x11) * state->data_unit});
      return true;
    case 0xc0: /* restore */
      restore(state, number);
      return true;
    case 0x06: /* restore_extended */
      restore(state, take_unsigned(at));
      return true;
    case 0x07: /* undefined */
      save(state, take_unsigned(at), (location){.how = UNDEFINED});
      return true;
    case 0x08: /* same_value */
      save(state, take_unsigned(at), (location){.how = UNCHANGED});
      return true;
    case 0x09: /* register */
    case 0x14: /* val_offset */
    case 0x15: /* val_offset_sf */
      save(state, take_unsigned(at), (location){.how = NOT_FOLLOWED});
      take_unsigned(at);
      return true;
    case 0x0a: /* remember_state */
      if (state->remembered_count == MOST_REMEMBERED) return false;
      state->remembered[state->remembered_count++] = *now;
      return true;
    case 0x0b: /* restore_state */
      if (!state->remembered_count) return false;
      *now = state->remembered[--state->remembered_count];
      return true;
    case 0x0c: /* def_cfa */
    case 0x12: /* def_cfa_sf */
      now->stack = (location){AT_OFFSET, take_unsigned(at), 0};
      __attribute__((fallthrough));
    case 0x0e: /* def_cfa_offset */
    case 0x13: /* def_cfa_offset_sf */
      now->stack.offset = code >= 0x12 ? take_signed(at) * state->data_unit : (int64_t)take_unsigned(at);
      return true;
    case 0x0d: /* def_cfa_register */
      now->stack = (location){AT_OFFSET, take_unsigned(at), now->stack.offset};
      return true;
    case 0x0f: /* def_cfa_expression */
      now->stack = take_expression(at, true, state->wanted);
      return true;
    case 0x10: /* expression */
    case 0x16: /* val_expression */
      number = take_unsigned(at);
      save(state, number, take_expression(at, false, state->wanted));
      if (code == 0x16) save(state, number, (location){.how = NOT_FOLLOWED});
      return true;
    case 0x2e: /* GNU_args_size */
      take_unsigned(at);
      return true;
    default:
      return false;
  }
}

static bool interpret(interpreter *state, const uint8_t *at, const uint8_t *end) {
  while (at < end && state->reached <= state->wanted)
    if (!interpret_one(state, &at)) return false;
  return true;
}

static uint32_t flags_of(const row *found) {
  location stack = found->stack, frame = found->frame, caller = found->return_address;
  if (caller.how == UNDEFINED) return RS_RULE_KNOWN | RS_RULE_ROOT;
  if (stack.how == NOT_FOLLOWED || (stack.base != STACK_POINTER && stack.base != FRAME_POINTER)) return 0;
  if (caller.how == NOT_FOLLOWED || (caller.how == AT_REGISTER && caller.base != stack.base)) return 0;
  uint32_t flags = RS_RULE_KNOWN;
  if (stack.base == FRAME_POINTER) flags |= RS_RULE_BASE_IS_FRAME;
  if (stack.how == AT_REGISTER) flags |= RS_RULE_STACK_IS_STORED;
  if (caller.how == AT_REGISTER) flags |= RS_RULE_RETURN_FROM_BASE;
  if (caller.how == UNCHANGED) flags |= RS_RULE_RETURN_IN_REGISTER;
  if (frame.how == AT_OFFSET) flags |= RS_RULE_FRAME_IS_STORED;
  else if (frame.how == AT_REGISTER && frame.base == stack.base)
    flags |= RS_RULE_FRAME_IS_STORED | RS_RULE_FRAME_FROM_BASE;
  else if (frame.how != UNCHANGED) flags |= RS_RULE_FRAME_IS_LOST;
  return flags;
}

/* ---- From an address to its rule ---- */

/* Fills in the rule from the FDE of the function that starts at `start`, if that function holds `wanted`. */
static void read_description(const uint8_t *fde, rs_word start, rs_word wanted, rs_word bias, rs_rule *rule) {
  uint32_t length = TAKE(uint32_t, &fde);
  const uint8_t *fde_end = fde + length, *cie = fde;
  cie -= TAKE(uint32_t, &fde);
  length = TAKE(uint32_t, &cie);
  const uint8_t *cie_end = cie + length;
  unsigned version = cie[4], encoding = 0, signal = 0;
  const char *letter = (const char *)cie + 5;
  for (cie += 5; *cie++;) continue;

  interpreter state = {.wanted = wanted, .reached = start, .code_unit = take_unsigned(&cie)};
  state.data_unit = take_signed(&cie);
  state.return_register = version == 1 ? *cie++ : take_unsigned(&cie);
  /* Each letter after a "z" announces one more field. */
  bool augmented = *letter == 'z';
  length = augmented ? take_unsigned(&cie) : 0;
  for (const uint8_t *field = cie; augmented && *++letter;) {
    if (*letter == 'R') encoding = *field++;
    else if (*letter == 'L') field++;
    else if (*letter == 'S') signal = RS_RULE_SIGNAL;
    else if (*letter == 'P') field++, take_encoded(&field, field[-1]);
  }
  cie += length;

  take_encoded(&fde, encoding);
  if (wanted - start >= take_encoded(&fde, encoding)) return;
  rule->function = start - bias;
  length = augmented ? take_unsigned(&fde) : 0;
  if (!interpret(&state, cie, cie_end)) return;
  state.initial = state.now;
  if (!interpret(&state, fde + length, fde_end)) return;
  rule->stack_at = state.now.stack.offset;
  rule->frame_at = state.now.frame.offset;
  rule->return_at = state.now.return_address.offset;
  rule->flags = flags_of(&state.now) | signal;
}

static void search_index(const rs_code *code, rs_word wanted, rs_rule *rule) {
  /* Every linker writes this form: version 1, and a table of 32-bit offsets from the start of the index. */
  const uint8_t *index = code->index;
  if (index[0] != 1 || index[2] != 0x03 || index[3] != 0x3b) return;
  const struct { int32_t start, description; } *table = (const void *)(index + 12);
  uint32_t low = 0, high = code->index_mark >> 32;
  while (low < high) {
    uint32_t middle = (low + high) / 2;
    if ((rs_word)index + table[middle].start <= wanted) low = middle + 1;
    else high = middle;
  }
  if (low--)
    read_description(index + table[low].description, (rs_word)index + table[low].start, wanted, code->bias, rule);
}

static __attribute__((noinline)) bool make_rule(rs_word address, bool untrusted, rs_rule *rule) {
  rs_code code;
  if (!rs_find_code(address - 1, &code)) return false;
  *rule = (rs_rule){.place = RS_PLACE(code.module, address - code.bias), .traits = rs_modules[code.module]->traits};
  if (!code.index) return true;
  if (!untrusted) return search_index(&code, address - 1, rule), true;
  if (!rs_begin_reading_code()) return false;
  uint64_t mark;
  bool is_loaded = rs_copy_safely(&mark, (rs_word)code.index + 4, sizeof mark) && mark == code.index_mark;
  if (is_loaded) search_index(&code, address - 1, rule);
  rs_end_reading_code();
  return is_loaded;
}

/* ---- The cache ----
 *
 * Threads and signal handlers share it without a lock. An entry's `check` is its address plus all words of its rule, so
 * an entry that two writers have mixed matches no address. */

enum { CACHE_BITS = 12, RULE_WORDS = sizeof(rs_rule) / sizeof(uint64_t) };
typedef union {
  rs_rule rule;
  uint64_t words[RULE_WORDS];
} rule_words;
static struct { volatile uint64_t check, words[RULE_WORDS]; } cache[1 << CACHE_BITS];

bool rs_find_rule(rs_word address, bool untrusted, rs_rule *rule) {
  __auto_type entry = &cache[address * RS_GOLDEN >> (64 - CACHE_BITS)];
  uint64_t key = (address + ((uint64_t)__atomic_load_n(&rs_unloads, __ATOMIC_ACQUIRE) << 48)) * RS_GOLDEN, sum = key;
  rule_words copy;
  for (unsigned i = 0; i < RULE_WORDS; i++) sum += copy.words[i] = entry->words[i];
  if (rs_unlikely(sum != entry->check || !copy.rule.place)) {
    if (!make_rule(address, untrusted, &copy.rule)) return false;
    for (unsigned i = 0; i < RULE_WORDS; i++) key += entry->words[i] = copy.words[i];
    entry->check = key;
  }
  *rule = copy.rule;
  return true;
}
