import { expect, test } from "vitest";
import { shortSymbol, sourceName } from "./symbol-names.ts";

test.each([
  ["ns::ProcMap::cart_map(int, int (*) [2], int***)", "ProcMap::cart_map"],
  ["(anonymous namespace)::swap(std::vector<int, std::allocator<int> >&) [clone .isra.0]", "swap"],
  ["void ddSendrecv<int>(gmx_domdec_t const*, int)", "ddSendrecv"],
  ["std::vector<int> const& a::Grid<((1)>(2))>::rows[abi:cxx11]<3>() const &", "Grid::rows"],
  ["decltype ({parm#1}->size()) a::count<B>(B*)", "a::count"],
  ["gmx::Constraints::Impl::Impl(int)", "Constraints::Impl::Impl"],
  ["gmx::Constraints::Impl::apply(bool) (.cold)", "Constraints::Impl::apply"],
  ["md::Pair::~Pair()", "Pair::~Pair"],
  ["Grid<double>::operator()(int) const", "Grid::operator()"],
  ["Stream& io::operator<< <int>(Stream&, int)", "io::operator<<"],
  ["bool operator< <A>(A, A)", "operator<"],
  ["a::Handle::operator unsigned long() const", "Handle::operator unsigned long"],
  ["operator new[](unsigned long)", "operator new[]"],
  ["a::Grid::step(int) const::{lambda(int)#2}::operator()(int) const", "Grid::step::lambda"],
  ["main::$_0::operator()() const", "main::lambda"],
  ["non-virtual thunk to a::B::run()", "B::run"],
  ["int main(int, char **) C", "main"],
  ["a::B::run()@plt", "B::run@plt"],
  ["solve._omp_fn.0", "solve [OpenMP]"],
  ["a::B::run(int) [clone ._omp_fn.1]", "B::run [OpenMP]"],
  ["solve.omp_outlined", "solve [OpenMP]"],
  ["L_solve_42__par_loop0_2_0", "solve [OpenMP]"],
  [".omp_outlined..3", "OpenMP region"],
])("%s is shortened to %s", (symbol, short) => {
  expect(shortSymbol(symbol)).toBe(short);
});

test.each([
  ...["main", "<module>", "Solver.step.<locals>.<lambda>", "<generic parameters of f>", "<T as a::Trait>::run"],
  ...["read (phase 2)", "time integration", "main.(*Grid).step", "#solve#3", "grid::swap", "unbalanced("],
])("%s stays as it is", (symbol) => {
  expect(shortSymbol(symbol)).toBe(symbol);
});

test.each([
  ...["__grid_MOD_swap", "__grid.impl_MOD_swap", "__grid_NMOD_swap", "grid_mp_swap_", "swap$grid_"],
  ...["_QMgridPswap", "_QMgridSimplPswap", "_QFgridPswap", "__grid_MOD_swap.constprop.0.isra.0", "grid::swap"],
])("%s is grid::swap in Fortran", (symbol) => {
  expect(sourceName(symbol, null)).toBe("grid::swap");
});

test.each([
  ["solve_", "a.F90", "solve"],
  ["solve_", "a.c", "solve_"],
  ["_QPsolve", null, "solve"],
  ["inner.0", "a.f90", "inner"],
  ["solve_._omp_fn.0", "a.f90", "solve._omp_fn.0"],
  ["__grid_MOD_swap._omp_fn.2", null, "grid::swap._omp_fn.2"],
  ["MAIN__", "a.f", "MAIN__"],
])("%s in %s is %s", (symbol, file, name) => {
  expect(sourceName(symbol, file)).toBe(name);
});
