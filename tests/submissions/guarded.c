/* A library that allocates under a lock of its own, which it also holds across a fork. */
#include <pthread.h>
#include <stdlib.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t locked, forking;

static void before_fork(void)
{
    pthread_barrier_wait(&forking);
    pthread_mutex_lock(&lock);
}

static void after_fork(void)
{
    pthread_mutex_unlock(&lock);
    free(malloc(8));
}

__attribute__((constructor)) static void start(void)
{
    pthread_atfork(before_fork, after_fork, after_fork);
}

static void *allocate_during_fork(void *unused)
{
    pthread_mutex_lock(&lock);
    pthread_barrier_wait(&locked);
    pthread_barrier_wait(&forking);
    free(malloc(8));
    pthread_mutex_unlock(&lock);
    return unused;
}

/* Starts a thread that holds the lock, and wants memory once the next fork has begun. */
void start_work(void)
{
    pthread_t thread;

    pthread_barrier_init(&locked, NULL, 2);
    pthread_barrier_init(&forking, NULL, 2);
    pthread_create(&thread, NULL, allocate_during_fork, NULL);
    pthread_barrier_wait(&locked);
}
