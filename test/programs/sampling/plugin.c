/* A library that is opened late and closed early. */
#include "scenario.h"

void plugged_in(double seconds) { burn(seconds); }
