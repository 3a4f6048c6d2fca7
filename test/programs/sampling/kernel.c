/* An x86-64 assembly kernel like those of BLAS libraries. It moves the stack pointer below a large buffer and aligns it,
 * and its call frame information does not say so. The buffer is full of the return addresses of earlier calls. */
#include <mpi.h>
#include <time.h>

void kernel(long rounds);
__asm__(".text\n .globl kernel\n .type kernel, @function\n"
        "kernel:\n .cfi_startproc\n"
        "  push %rbx\n  mov %rsp, %rbx\n  sub $0x7080, %rsp\n  and $-4096, %rsp\n"
        "1: dec %rdi\n  jnz 1b\n"
        "  mov %rbx, %rsp\n  pop %rbx\n  ret\n"
        " .cfi_endproc\n .size kernel, . - kernel\n");

__attribute__((noinline)) void descend(int depth) {
  if (depth) descend(depth - 1);
  __asm__ volatile("");
}

__attribute__((noinline)) void multiply(void) {
  for (clock_t end = clock() + CLOCKS_PER_SEC / 4; clock() < end;) kernel(10000000);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  descend(4000);
  multiply();
  return MPI_Finalize();
}
