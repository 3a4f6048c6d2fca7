# Calls MPI through ccall, as MPI.jl does, between things that a sampler could disturb: garbage collection on two threads,
# which stops them by SIGSEGV, tasks, exceptions, a stack overflow, sleeping and Julia's own profiler.
# The argument is the MPI's family.
using Libdl, Profile

# As MPI.jl does, this keeps UCX from taking SIGSEGV for a crash.
ENV["UCX_ERROR_SIGNALS"] = "SIGILL,SIGBUS,SIGFPE"

const isOpenMpi = ARGS[1] == "openmpi"
const library = dlopen(isOpenMpi ? "libmpi.so.40" : "libmpich.so.12", RTLD_LAZY | RTLD_GLOBAL)
handle(symbol, number) = isOpenMpi ? UInt(dlsym(library, symbol)) : UInt(number)
const world = handle(:ompi_mpi_comm_world, 0x44000000)
const double = handle(:ompi_mpi_double, 0x4c00080b)
const add = handle(:ompi_mpi_op_sum, 0x58000003)
const libraryPath = dlpath(library)

function allreduce(value)
    total = Ref(0.0)
    ccall((:MPI_Allreduce, libraryPath), Cint, (Ref{Float64}, Ref{Float64}, Cint, UInt, UInt, UInt), value, total, 1, double, add, world)
    total[]
end

churn(seed) = sum(sum(fill(Float64(seed), 500)) for _ in 1:20_000)
endless(depth) = 1 + endless(depth + 1)

function main()
    provided, rank = Ref{Cint}(), Ref{Cint}()
    ccall((:MPI_Init_thread, libraryPath), Cint, (Ptr{Cvoid}, Ptr{Cvoid}, Cint, Ref{Cint}), C_NULL, C_NULL, 2, provided)
    ccall(dlsym(library, :MPI_Comm_rank), Cint, (UInt, Ref{Cint}), world, rank)
    total, caught = 0.0, 0
    for step in 1:20
        total += allreduce(sum(fetch.([Threads.@spawn churn(step + task) for task in 1:2])))
        try
            step % 10 == 0 ? endless(0) : error("planned")
        catch
            caught += 1
        end
        sleep(0.001)
    end
    @profile total += allreduce(churn(1))
    rank[] == 0 && println("total $total, caught $caught")
    ccall((:MPI_Finalize, libraryPath), Cint, ())
end

main()
