# The commands that `mdriver debug` adds to gdb. Each calls a function of src/worker/walks.c.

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
        call ((void (*)(unsigned long))show_block)((unsigned long)($arg0))
    else
        help block
    end
end
document block
Show the block that holds an address, with its first and last words.
Give a pointer, as in `block bp`; or for heap+0x20, `block 0x20`.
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
