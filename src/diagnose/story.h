/* Tells of one failure in full. */
#ifndef DIAGNOSE_STORY_H
#define DIAGNOSE_STORY_H

#include "diagnose/inquiry.h"

/* Sets the result's story, if any failure has a cause. */
bool tell_story(const inquiry_t *inquiry);

#endif
