/*
 * An event's fields in words, by a pattern such as "{length:byte} at {addr}|lkey {lkey}|*".
 * Clauses are parted by '|' and joined by commas. One is left out if a field in it is zero or
 * empty.
 *
 *   {name}       its value
 *   {name!}      even if that is zero
 *   {name:noun}  "1 noun", "2 nouns"
 *   {name?}      nothing, so it only decides about its clause
 *   *            the fields that the pattern does not name, each after its name
 */
#ifndef VS_REPLAY_MODEL_PHRASE_H
#define VS_REPLAY_MODEL_PHRASE_H

#include "base/text.h"
#include "replay/ctf/event.h"

/* NULL if no clause is left. */
const char *vs_phrase(struct vs_pool *pool, const struct vs_event *event, const char *pattern);

#endif
