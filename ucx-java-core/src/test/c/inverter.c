/* The peer that MessageInteropTest describes, in C and on UCX's default settings.
 * Usage: inverter PORT peer|none. Port 0 listens; the second word is the error mode. */
#include <arpa/inet.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucp/api/ucp.h>
#include <unistd.h>

#define GREETING 0x244fa0b52af6
#define QUIT 1
#define QUESTION_ID 5
#define ANSWER_ID 6

static ucp_worker_h worker;
static ucp_ep_h endpoint;
static ucp_conn_request_h client;
static const ucp_request_param_t no_parameters;

static struct {
  int waiting, rendezvous, repliable;
  char *header;
  void *data;
  size_t header_size, size;
} question;

static void check(ucs_status_t status, const char *what) {
  if (status != UCS_OK) {
    fprintf(stderr, "%s: %s\n", what, ucs_status_string(status));
    exit(1);
  }
}

static void progress(void) {
  if (ucp_worker_progress(worker) == 0) sched_yield();
}

static void await(ucs_status_ptr_t request, const char *what) {
  ucs_status_t status = UCS_PTR_STATUS(request);
  if (UCS_PTR_IS_PTR(request)) {
    while ((status = ucp_request_check_status(request)) == UCS_INPROGRESS) progress();
    ucp_request_free(request);
  }
  check(status, what);
}

static char *invert(char *bytes, size_t size) {
  for (size_t i = 0; i < size; i++) bytes[i] = ~bytes[i];
  return bytes;
}

static void on_client(ucp_conn_request_h request, void *unused) { client = request; }

static void on_error(void *unused, ucp_ep_h failed, ucs_status_t status) {
  check(status, "the endpoint failed");
}

static ucs_status_t on_question(void *unused, const void *header, size_t header_size, void *data,
                                size_t size, const ucp_am_recv_param_t *parameters) {
  question.header = memcpy(malloc(header_size + 1), header, header_size);
  question.header_size = header_size;
  question.data = data;
  question.size = size;
  question.rendezvous = (parameters->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV) != 0;
  question.repliable = (parameters->recv_attr & UCP_AM_RECV_ATTR_FIELD_REPLY_EP) != 0;
  question.waiting = 1;
  return UCS_INPROGRESS;
}

static void start_worker(void) {
  ucp_context_h context;
  ucp_params_t features = {.field_mask = UCP_PARAM_FIELD_FEATURES,
                           .features = UCP_FEATURE_TAG | UCP_FEATURE_AM};
  check(ucp_init(&features, NULL, &context), "ucp_init");
  check(ucp_worker_create(context, &(ucp_worker_params_t){0}, &worker), "ucp_worker_create");
  ucp_am_handler_param_t handler = {
      .field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_CB |
                    UCP_AM_HANDLER_PARAM_FIELD_FLAGS,
      .id = QUESTION_ID,
      .cb = on_question,
      .flags = UCP_AM_FLAG_WHOLE_MSG | UCP_AM_FLAG_PERSISTENT_DATA};
  check(ucp_worker_set_am_recv_handler(worker, &handler), "setting the handler");
}

static void await_client(ucs_sock_addr_t address) {
  ucp_listener_h listener;
  ucp_listener_params_t parameters = {
      .field_mask = UCP_LISTENER_PARAM_FIELD_SOCK_ADDR | UCP_LISTENER_PARAM_FIELD_CONN_HANDLER,
      .sockaddr = address,
      .conn_handler = {.cb = on_client}};
  check(ucp_listener_create(worker, &parameters, &listener), "ucp_listener_create");
  ucp_listener_attr_t bound = {.field_mask = UCP_LISTENER_ATTR_FIELD_SOCKADDR};
  check(ucp_listener_query(listener, &bound), "ucp_listener_query");
  printf("port %d\n", ntohs(((struct sockaddr_in *)&bound.sockaddr)->sin_port));
  fflush(stdout);
  while (client == NULL) progress();
}

static void open_endpoint(int port, int detect_failure) {
  struct sockaddr_in loopback = {
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  ucp_ep_params_t parameters = {.sockaddr = {(struct sockaddr *)&loopback, sizeof loopback}};
  if (port == 0) {
    await_client(parameters.sockaddr);
    parameters.field_mask = UCP_EP_PARAM_FIELD_CONN_REQUEST;
    parameters.conn_request = client;
  } else {
    parameters.field_mask = UCP_EP_PARAM_FIELD_SOCK_ADDR | UCP_EP_PARAM_FIELD_FLAGS;
    parameters.flags = UCP_EP_PARAMS_FLAGS_CLIENT_SERVER;
  }
  if (detect_failure) {
    parameters.field_mask |= UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE | UCP_EP_PARAM_FIELD_ERR_HANDLER;
    parameters.err_mode = UCP_ERR_HANDLING_MODE_PEER;
    parameters.err_handler.cb = on_error;
  }
  check(ucp_ep_create(worker, &parameters, &endpoint), "ucp_ep_create");
}

static void answer_question(void) {
  size_t size = question.size, header_size = question.header_size;
  char *header = question.header, *body = malloc(size + 1);
  question.waiting = 0;
  if (question.rendezvous) {
    await(ucp_am_recv_data_nbx(worker, question.data, body, size, &no_parameters), "fetching");
  } else {
    memcpy(body, question.data, size);
    ucp_am_data_release(worker, question.data);
  }
  ucp_request_param_t parameters = {.op_attr_mask = UCP_OP_ATTR_FIELD_FLAGS,
                                    .flags = question.repliable ? UCP_AM_SEND_FLAG_REPLY : 0};
  await(ucp_am_send_nbx(endpoint, ANSWER_ID, invert(header, header_size), header_size,
                        invert(body, size), size, &parameters),
        "answering");
  free(header);
  free(body);
}

/* Returns whether to go on. */
static int answer_tagged(void) {
  ucp_tag_recv_info_t info;
  ucp_tag_message_h message = ucp_tag_probe_nb(worker, 0, 0, 1, &info);
  if (message == NULL) return 1;
  char *bytes = malloc(info.length + 1);
  await(ucp_tag_msg_recv_nbx(worker, bytes, info.length, message, &no_parameters), "receiving");
  if (info.sender_tag != QUIT) {
    await(ucp_tag_send_nbx(endpoint, invert(bytes, info.length), info.length, ~info.sender_tag,
                           &no_parameters),
          "sending");
  }
  free(bytes);
  return info.sender_tag != QUIT;
}

int main(int count, char **arguments) {
  if (count != 3) return 2;
  alarm(60); /* Ends every wait, should the test be gone. */
  start_worker();
  open_endpoint(atoi(arguments[1]), strcmp(arguments[2], "peer") == 0);
  await(ucp_tag_send_nbx(endpoint, "hello", 5, GREETING, &no_parameters), "greeting");
  do {
    progress();
    if (question.waiting) answer_question();
  } while (answer_tagged());
  await(ucp_ep_close_nbx(endpoint, &no_parameters), "closing");
  return 0;
}
