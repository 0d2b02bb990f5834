#include "http/door.h"

#include <linux/sockios.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>
#include <utlist.h>

#include "base/clock.h"
#include "base/lock.h"
#include "base/memory.h"
#include "base/metrics.h"

#define ROUND_MS 250
#define FULL_PAUSE_MS 2

/* A client is late after this long. Java tests a connection that was idle for two seconds before using it. */
#define NEWCOMER_GRACE_MS 1000
#define GRACE_MS 3000
#define LEAST_GRACE_MS 100

#define TLS_HANDSHAKE_RECORD 22

/* A transfer that keeps up this rate, of 16 kB a second, is never late. */
#define MICROSECONDS_PER_BYTE 62

struct visitor {
    struct visitor *prev, *next;
    int socket;
    _Atomic enum visit visit;
    _Atomic int64_t due_us;

    /* For the door's thread alone. */
    int64_t earned_until_us;
    uint64_t moved_bytes;
};

struct door {
    struct door_rules rules;
    pthread_t thread;
    bool has_thread;
    atomic_bool shut;
    atomic_bool stopping;
    atomic_bool hurried;
    atomic_uint count;

    pthread_mutex_t mutex;
    struct visitor *visitors; /* oldest first */
    unsigned leaving;         /* cut, and still counted */
};

struct door *door_new(struct door_rules rules)
{
    struct door *door = memory_zeroed(sizeof *door);

    door->rules = rules;
    pthread_mutex_init(&door->mutex, NULL);
    return door;
}

unsigned door_count(const struct door *door)
{
    return door->count;
}

unsigned door_comfortable_count(const struct door *door)
{
    return door->rules.connections - door->rules.connections / 10;
}

void door_hurry(struct door *door)
{
    door->hurried = true;
}

static struct tcp_info statistics_of(int socket)
{
    struct tcp_info info = {0};

    getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info});
    return info;
}

/*
 * The time in the kernel's queue counts, or a queue of idlers would take a second for each houseful. But not
 * against a client that has done its part.
 */
static int64_t newcomer_grace_ms(int socket)
{
    char sent[8192];
    ssize_t length = recv(socket, sent, sizeof sent, MSG_PEEK | MSG_DONTWAIT);

    if (length > 0 && sent[0] == TLS_HANDSHAKE_RECORD)
        return NEWCOMER_GRACE_MS;
    if (length > 0 && memmem(sent, (size_t)length, "\r\n\r\n", 4))
        return GRACE_MS;

    int64_t queued_ms = statistics_of(socket).tcpi_last_data_sent;
    return MAX(NEWCOMER_GRACE_MS - queued_ms, LEAST_GRACE_MS);
}

struct visitor *door_enter(struct door *door, int socket)
{
    struct visitor *visitor = memory_zeroed(sizeof *visitor);

    visitor->socket = socket;
    visitor->due_us = deadline_in_ms(newcomer_grace_ms(socket)).monotonic_us;
    metric_add(METRIC_CONNECTIONS, NO_LABELS, 1);

    LOCKED(&door->mutex);
    DL_APPEND(door->visitors, visitor);
    return visitor;
}

void door_leave(struct door *door, struct visitor *visitor)
{
    metric_add(METRIC_CONNECTIONS, NO_LABELS, -1);

    LOCKED(&door->mutex);
    DL_DELETE(door->visitors, visitor);
    door->leaving -= visitor->visit == VISIT_CUT;
    door->count--;
    free(visitor);
}

bool visitor_begin(struct visitor *visitor, enum visit visit)
{
    enum visit before = visitor->visit;

    if (visit != VISIT_SERVED)
        visitor->due_us = deadline_in_ms(visit == VISIT_REFUSED ? LEAST_GRACE_MS : GRACE_MS).monotonic_us;
    return before != VISIT_CUT && atomic_compare_exchange_strong(&visitor->visit, &before, visit);
}

static bool is_transfer(enum visit visit)
{
    return visit == VISIT_RECEIVING || visit == VISIT_SENDING;
}

/* A burst earns no more than one grace, so a client cannot send most of a large body and then dawdle. */
static void credit_progress(struct visitor *visitor, int64_t now_us)
{
    struct tcp_info info = statistics_of(visitor->socket);
    uint64_t moved = info.tcpi_bytes_acked + info.tcpi_bytes_received;
    int64_t earned_us = (int64_t)(moved - visitor->moved_bytes) * MICROSECONDS_PER_BYTE;

    visitor->moved_bytes = moved;
    visitor->earned_until_us =
        MIN(MAX(visitor->earned_until_us, visitor->due_us) + earned_us, now_us + GRACE_MS * 1000);
}

/* On a busy machine, it may be the connection's own thread that is late. */
static bool waits_for_client(const struct visitor *visitor, enum visit visit)
{
    int queued = 0;

    ioctl(visitor->socket, visit == VISIT_SENDING ? SIOCOUTQ : SIOCINQ, &queued);
    return (queued > 0) == (visit == VISIT_SENDING);
}

static void cut_if_late(struct door *door, struct visitor *visitor, enum visit visit, int64_t now_us,
                        int patience_ms, const char *reason)
{
    if (visit == VISIT_SERVED || visit == VISIT_CUT || now_us < visitor->due_us)
        return;
    if (is_transfer(visit) && now_us >= visitor->earned_until_us)
        credit_progress(visitor, now_us);
    if (now_us < MAX(visitor->due_us, visitor->earned_until_us) + (int64_t)patience_ms * 1000 ||
        !waits_for_client(visitor, visit) ||
        !atomic_compare_exchange_strong(&visitor->visit, &visit, VISIT_CUT))
        return;
    /* Or the kernel would go on trying to deliver the reply. */
    if (visit == VISIT_SENDING)
        setsockopt(visitor->socket, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger));
    shutdown(visitor->socket, SHUT_RDWR);
    door->leaving++;
    metric_add(METRIC_CONNECTIONS_CUT, LABELS(reason), 1);
}

static void cut_overdue(struct door *door)
{
    int64_t now_us = clock_monotonic_us();
    bool hurried = atomic_exchange(&door->hurried, false);

    LOCKED(&door->mutex);
    for (struct visitor *visitor = door->visitors; visitor; visitor = visitor->next) {
        enum visit visit = visitor->visit;

        if (!is_transfer(visit))
            cut_if_late(door, visitor, visit, now_us, door->rules.idle_ms, "timeout");
        else if (hurried)
            cut_if_late(door, visitor, visit, now_us, 0, "overload");
        else
            cut_if_late(door, visitor, visit, now_us, door->rules.transfer_ms, "timeout");
    }
}

/* Clients that have been served, and may be about to send again, go last. */
static void make_room(struct door *door)
{
    int64_t now_us = clock_monotonic_us();
    unsigned most = door_comfortable_count(door) - 1;

    LOCKED(&door->mutex);
    for (int idle_too = 0; idle_too <= 1; idle_too++)
        for (struct visitor *visitor = door->visitors; visitor && door->count - door->leaving > most;
             visitor = visitor->next) {
            enum visit visit = visitor->visit;

            if ((visit == VISIT_IDLE) == idle_too)
                cut_if_late(door, visitor, visit, now_us, 0, "crowding");
        }
}

static bool let_in(struct door *door)
{
    struct sockaddr_storage peer;
    socklen_t length = sizeof peer;

    /* First, so that a stop never finds a connection accepted and not counted. */
    door->count++;

    int client = accept4(door->rules.socket, (struct sockaddr *)&peer, &length, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (client < 0 || !door->rules.welcome(door->rules.context, client, (struct sockaddr *)&peer, length))
        door->count--;
    return client >= 0;
}

/* While the house is full, newcomers wait in the kernel's queue. */
static void *keep(void *context)
{
    struct door *door = context;
    struct deadline round = deadline_in_ms(ROUND_MS);

    while (!door->stopping) {
        struct pollfd queue = {.fd = door->rules.socket, .events = POLLIN};

        if (poll(&queue, !door->shut, deadline_left_ms(round)) > 0 && !door->shut) {
            if (door->count >= door_comfortable_count(door))
                make_room(door);
            if (door->count >= door->rules.connections || !let_in(door))
                poll(NULL, 0, FULL_PAUSE_MS);
        }
        if (deadline_passed(round)) {
            cut_overdue(door);
            round = deadline_in_ms(ROUND_MS);
        }
    }
    return NULL;
}

void door_open(struct door *door)
{
    if (pthread_create(&door->thread, NULL, keep, door))
        abort();
    door->has_thread = true;
}

/* Their clients have already sent a request, and would take a reset for an unknown outcome. */
void door_shut(struct door *door)
{
    door->shut = true;
    for (unsigned i = 0; i < door->rules.connections && let_in(door); i++)
        continue;
    shutdown(door->rules.socket, SHUT_RDWR);
}

void door_stop(struct door *door)
{
    door->stopping = true;
    /* Wakes the thread. */
    shutdown(door->rules.socket, SHUT_RDWR);
    if (door->has_thread)
        pthread_join(door->thread, NULL);
}

void door_free(struct door *door)
{
    close(door->rules.socket);
    pthread_mutex_destroy(&door->mutex);
    free(door);
}
