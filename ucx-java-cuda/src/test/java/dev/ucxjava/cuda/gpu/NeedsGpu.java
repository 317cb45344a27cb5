package dev.ucxjava.cuda.gpu;

import dev.ucxjava.cuda.Cuda;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Skips a class, with the reason, where CUDA is unavailable. With {@code
 * -Ducxjava.test.gpu=required} it runs and fails instead, so that a GPU host cannot pass by
 * skipping.
 */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@ExtendWith(NeedsGpu.Condition.class)
@interface NeedsGpu {
  class Condition implements ExecutionCondition {
    @Override
    public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext context) {
      return Cuda.unavailableReason()
          .filter(_ -> !"required".equals(System.getProperty("ucxjava.test.gpu")))
          .map(reason -> ConditionEvaluationResult.disabled("needs a GPU: " + reason))
          .orElse(ConditionEvaluationResult.enabled(null));
    }
  }
}
