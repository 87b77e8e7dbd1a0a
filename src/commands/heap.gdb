# The commands that `mdriver debug` adds to gdb. Each calls a function in src/worker.

# A walk of a damaged heap may crash, and gdb should then stay where it was.
set unwindonsignal on

define heap
    call ((void (*)(void))show_heap)()
end
document heap
Show each block of the heap.
end

define block
    if $argc == 1
        set $address = ((unsigned long (*)(const char *))address_spelt)("$arg0")
        if !$address
            set $address = (unsigned long)($arg0)
        end
        call ((void (*)(unsigned long))show_block)($address)
    else
        help block
    end
end
document block
Show the block that holds an address, with its first and last words.
As in `block bp`, or `block heap+0x20`.
end

define op
    call ((void (*)(unsigned long))stop_before)($arg0)
    continue
end
document op
Run on until just before this op of the trace, counted from 1.
end

define lists
    set $head = ((unsigned long (*)(unsigned long))next_head)(0)
    while $head
        output/a $head
        call ((void (*)(unsigned long))show_list)($head)
        set $head = ((unsigned long (*)(unsigned long))next_head)($head)
    end
end
document lists
Show each word that leads to a free block, and the blocks that are linked after that one.
end
