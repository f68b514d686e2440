/* A bounded group of threads, which one owner starts and waits for. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct threads;

struct threads *threads_new(size_t limit);
/* Waits until fewer than the limit are running. False if the system has no thread to give. */
bool threads_start(struct threads *threads, void (*work)(void *arg), void *arg);
/* Waits for all, and frees the group. */
void threads_finish(struct threads *threads);
