# shellcheck shell=bash
# The symbols of released versions, as brace patterns. Programs link against them, so lines are only
# ever added. Each symbol also exists with a p before it.

released_in_1_0() {
    local type
    local atomic=(int long longlong uint ulong ulonglong {,u}int{32,64} size ptrdiff)
    local rma=(float double longdouble {,s,u}char {,u}short {,u}int{8,16} "${atomic[@]}")

    echo start_pes _my_pe _num_pes shmalloc shmemalign shrealloc shfree
    echo shmem_{init,init_thread,query_thread,query_initialized,finalize,global_exit,pcontrol}
    echo shmem_{my_pe,n_pes,info_get_{version,name},ptr,{pe,addr}_accessible}
    echo shmem_{malloc,malloc_with_hints,calloc,align,realloc,free}
    echo shmem_team_{split_strided,split_2d,destroy,my_pe,n_pes,translate_pe,get_config,ptr,sync}
    echo shmem_team_create_ctx shmem_ctx_{create,destroy,get_team,session_{start,stop}}
    echo shmem_{,ctx_}{fence,quiet,pe_quiet,signal_{set,add}} shmem_signal_{fetch,wait_until}
    echo shmem_{set,test,clear}_lock shmem_{barrier,sync}{,_all} shmem_wait{,_until}
    echo shmem_{,ctx_}{get,put}{8,16,32,64,128,mem}{,_nbi} shmem_{,ctx_}{i,ib}{get,put}{8,16,32,64,128}
    echo shmem_{,ctx_}put{8,16,32,64,128,mem}_signal{,_nbi}
    echo shmem_{broadcast,collect,fcollect,alltoall,alltoalls}{32,64,mem}
    for type in "${rma[@]}"; do
        echo shmem_{,ctx_}"$type"_{p,g,{put,get,put_signal}{,_nbi},{i,ib}{put,get}}
        echo shmem_"$type"_{broadcast,collect,fcollect,alltoall,alltoalls,{max,min}_reduce}
    done
    for type in "${rma[@]}" complex{f,d}; do
        echo shmem_"$type"_{{sum,prod}_reduce,sum_{in,ex}scan}
    done
    for type in "${atomic[@]}" float double; do
        echo shmem_{,ctx_}"$type"_atomic_{set,{fetch,swap}{,_nbi}} shmem_"$type"_{fetch,set,swap}
    done
    for type in "${atomic[@]}"; do
        echo shmem_{,ctx_}"$type"_atomic_{add,inc,{fetch_add,fetch_inc,compare_swap}{,_nbi}}
        echo shmem_"$type"_{cswap,add,fadd,inc,finc}
    done
    for type in "${atomic[@]}" short ushort; do
        echo shmem_"$type"_{wait_until,test}{,_{all,any,some}{,_vector}}
    done
    echo shmem_{,ctx_}{uint,ulong,ulonglong,{,u}int{32,64}}_atomic_{and,or,xor,fetch_{and,or,xor}{,_nbi}}
    echo shmem_{u{char,short,int,long,longlong},{,u}int{8,16,32,64},size}_{and,or,xor}_reduce
    echo shmem_{short,int,long,longlong}_{wait,{and,or,xor,max,min,sum,prod}_to_all}
    echo shmem_{float,double,longdouble}_{max,min,sum,prod}_to_all shmem_complex{f,d}_{sum,prod}_to_all

    echo shmemx_{team_{set,get}_reduce_mode,require_deterministic,malloc_device,cuda_set_stream}
    echo shmemx_{float,double}_{global_{sum,max,min,dot,dots,sum_fields},sum_by_key}
    echo shmemx_accum_{init,merge,reduce} shmemx_{float,double}_accum_{add,add_array,add_dot,value}
}

released_in_1_1() {
    echo shmemx_key_plan_{create,destroy} shmemx_{float,double}_sum_by_plan
    echo shmemx_{float,double}_{global_{sum,max,min}_box,accum_add_box} shmemx_accum_subtract
}

# What shmemx_mpi.h and the Fortran modules compile into programs. These have no twin with a p.
bindings_of_both() { echo shmemi_fortran_accum_add; }

bindings_of_libreproshmem() {
    bindings_of_both
    printf '%s\n' shmemi_fortran_{global,put,get,check_shapes,allocate}
}

bindings_of_libreproshmem_mpi() {
    bindings_of_both
    printf '%s\n' shmemi_fortran_mpi_global shmemi_mpi_{merge,accum_reduce} \
        shmemi_mpi_{float,double}_global_{{sum,max,min}{,_box},dot,dots,sum_fields}
}

released_symbols() {
    { released_in_1_0 && released_in_1_1; } | tr ' ' '\n' | sed 'p; s/^/p/' | sort
}
