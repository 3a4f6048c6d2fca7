/* Uses all of the header in the subset of C89 that is also C++. */
#include <rankscope.h>

int main(void) {
#ifdef __cplusplus
  rankscope::Region guard("guard");
#endif
  rankscope_begin("region");
  rankscope_region_sum("sum", 1);
  rankscope_region_max("max", 1);
  rankscope_add("counter", 1);
  rankscope_reset("counter");
  rankscope_end("region");
  return 0;
}
