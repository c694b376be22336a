<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.hurray4j</groupId>
    <artifactId>hurray4j-bom</artifactId>
    <version>0.1.0-SNAPSHOT</version>
    <relativePath>bom/pom.xml</relativePath>
  </parent>

  <artifactId>hurray4j-parent</artifactId>
  <packaging>pom</packaging>

  <name>hurray4j</name>
  <description>Describe, check, hold and hand over buffers in the Hurray tensor format.</description>

  <modules>
    <module>bom</module>
    <module>child-jvm</module>
    <module>codec</module>
    <module>validator</module>
    <module>formats</module>
    <module>device-runtime/core</module>
    <module>device-runtime/contract</module>
    <module>device-runtime/cuda</module>
    <module>device-runtime/opencl</module>
    <module>transport</module>
    <module>workers</module>
    <module>micrometer</module>
    <module>conformance-vectors</module>
    <module>cli</module>
    <module>fuzz</module>
    <module>examples</module>
    <module>python</module>
    <module>benchmarks</module>
    <module>usage-tests</module>
  </modules>

  <properties>
    <!-- Failsafe itself no longer heeds -DskipTests. -->
    <skipTests>false</skipTests>
    <skipITs>${skipTests}</skipITs>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <project.build.outputTimestamp>2026-01-01T00:00:00Z</project.build.outputTimestamp>
    <maven.compiler.release>21</maven.compiler.release>
    <!-- The JDKs that may compile and test. .ci/run asks for the newest. -->
    <toolchain.jdk.version>[21,)</toolchain.jdk.version>
    <!-- .mvn/ForeignApi.java says why. -->
    <foreign.api>${maven.multiModuleProjectDirectory}/target/foreign-api</foreign.api>
    <!-- JVM flags that one module's tests need beyond the common ones. -->
    <test.jvm.flags/>
    <!-- For modules whose tests are over before the optimizing compiler has paid for itself. -->
    <short.lived.jvm>-XX:TieredStopAtLevel=1</short.lived.jvm>
    <classes.folder>classes</classes.folder>

    <archunit.version>1.5.1</archunit.version>
    <assertj.version>3.27.7</assertj.version>
    <error-prone.version>2.53.0</error-prone.version>
    <google-java-format.version>1.37.0</google-java-format.version>
    <jackson.version>2.23.0</jackson.version>
    <jmh.version>1.37</jmh.version>
    <jqwik.version>1.9.3</jqwik.version>
    <jspecify.version>1.0.1</jspecify.version>
    <junit.version>5.14.5</junit.version>
    <micrometer.version>1.15.5</micrometer.version>
    <netty.version>4.2.21.Final</netty.version>
    <oldest.netty.version>4.1.112.Final</oldest.netty.version>
    <nullaway.version>0.14.4</nullaway.version>
    <picocli.version>4.7.7</picocli.version>
    <protobuf.version>4.36.2</protobuf.version>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>io.netty</groupId>
        <artifactId>netty-bom</artifactId>
        <version>${netty.version}</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
      <dependency>
        <groupId>org.junit</groupId>
        <artifactId>junit-bom</artifactId>
        <version>${junit.version}</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
      <dependency>
        <groupId>com.google.protobuf</groupId>
        <artifactId>protobuf-java</artifactId>
        <version>${protobuf.version}</version>
      </dependency>
      <dependency>
        <groupId>com.fasterxml.jackson.core</groupId>
        <artifactId>jackson-core</artifactId>
        <version>${jackson.version}</version>
      </dependency>
      <dependency>
        <groupId>com.fasterxml.jackson.core</groupId>
        <artifactId>jackson-databind</artifactId>
        <version>${jackson.version}</version>
      </dependency>
      <dependency>
        <groupId>info.picocli</groupId>
        <artifactId>picocli</artifactId>
        <version>${picocli.version}</version>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <dependency>
      <groupId>org.jspecify</groupId>
      <artifactId>jspecify</artifactId>
      <version>${jspecify.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>net.jqwik</groupId>
      <artifactId>jqwik</artifactId>
      <version>${jqwik.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.assertj</groupId>
      <artifactId>assertj-core</artifactId>
      <version>${assertj.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <outputDirectory>${project.build.directory}/${classes.folder}</outputDirectory>
    <testOutputDirectory>${project.build.directory}/test-${classes.folder}</testOutputDirectory>

    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-antrun-plugin</artifactId>
          <version>3.2.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-compiler-plugin</artifactId>
          <version>3.16.0</version>
          <configuration>
            <compilerArgs>
              <arg>--patch-module=java.base=${foreign.api}</arg>
            </compilerArgs>
          </configuration>
          <executions>
            <execution>
              <id>default-testCompile</id>
              <configuration>
                <useModulePath>false</useModulePath>
              </configuration>
            </execution>
          </executions>
        </plugin>
        <plugin>
          <artifactId>maven-dependency-plugin</artifactId>
          <version>3.11.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-failsafe-plugin</artifactId>
          <version>3.6.1</version>
          <configuration>
            <argLine>--enable-native-access=ALL-UNNAMED ${test.jvm.flags}</argLine>
            <useModulePath>false</useModulePath>
            <systemPropertyVariables>
              <project.root>${maven.multiModuleProjectDirectory}</project.root>
              <jqwik.database>target/jqwik-database-${surefire.forkNumber}</jqwik.database>
            </systemPropertyVariables>
            <properties>
              <configurationParameters>
                junit.jupiter.execution.timeout.default = 5 m
              </configurationParameters>
            </properties>
          </configuration>
        </plugin>
        <plugin>
          <artifactId>maven-jar-plugin</artifactId>
          <!-- Later ones pass module-info.class to the JDK that runs Maven, and 17 cannot read 21's. -->
          <version>3.1.1</version>
        </plugin>
        <plugin>
          <artifactId>maven-resources-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-surefire-plugin</artifactId>
          <!-- With two forks, earlier ones load the tests in the JDK that runs Maven, which may be 17. -->
          <version>3.6.1</version>
          <configuration>
            <useModulePath>false</useModulePath>
            <!-- Turkish has its own upper and lower case, which finds code that trusts the locale. -->
            <argLine>-Xmx512m -Duser.language=tr -Duser.country=TR --enable-native-access=ALL-UNNAMED ${test.jvm.flags}</argLine>
            <systemPropertyVariables>
              <project.root>${maven.multiModuleProjectDirectory}</project.root>
              <jqwik.database>target/jqwik-database-${surefire.forkNumber}</jqwik.database>
            </systemPropertyVariables>
            <properties>
              <configurationParameters>
                jqwik.reporting.onlyfailures = true
                junit.jupiter.execution.timeout.default = 3 m
              </configurationParameters>
            </properties>
          </configuration>
        </plugin>
        <plugin>
          <groupId>org.codehaus.mojo</groupId>
          <artifactId>exec-maven-plugin</artifactId>
          <version>3.6.4</version>
        </plugin>
        <plugin>
          <groupId>io.github.ascopes</groupId>
          <artifactId>protobuf-maven-plugin</artifactId>
          <version>3.10.3</version>
          <configuration>
            <protocVersion>${protobuf.version}</protocVersion>
          </configuration>
        </plugin>
      </plugins>
    </pluginManagement>

    <plugins>
      <plugin>
        <artifactId>maven-toolchains-plugin</artifactId>
        <version>3.3.0</version>
        <executions>
          <execution>
            <goals>
              <goal>select-jdk-toolchain</goal>
            </goals>
            <configuration>
              <!-- Also when Maven itself runs on one, or the formatter would take the PATH's java. -->
              <useJdk>Never</useJdk>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
        <executions>
          <execution>
            <id>foreign-api</id>
            <inherited>false</inherited>
            <phase>initialize</phase>
            <goals>
              <goal>exec</goal>
            </goals>
            <configuration>
              <executable>java</executable>
              <arguments>
                <argument>-XX:TieredStopAtLevel=1</argument>
                <argument>.mvn/ForeignApi.java</argument>
                <argument>${foreign.api}</argument>
              </arguments>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <!-- Our maven-jar-plugin is too old for outputTimestamp, so this takes times, names and modes out of the jars. -->
      <plugin>
        <groupId>io.github.zlika</groupId>
        <artifactId>reproducible-build-maven-plugin</artifactId>
        <version>0.17</version>
        <configuration>
          <includes>
            <include>${project.build.finalName}(-sources|-javadoc)?\.jar</include>
          </includes>
          <fixZipExternalFileAttributes>true</fixZipExternalFileAttributes>
        </configuration>
        <executions>
          <execution>
            <id>library</id>
            <phase>package</phase>
            <goals>
              <goal>strip-jar</goal>
            </goals>
          </execution>
          <execution>
            <id>application</id>
            <phase>package</phase>
            <goals>
              <goal>strip-jar</goal>
            </goals>
            <configuration>
              <outputDirectory>${project.build.directory}/app</outputDirectory>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- Spark is a large download that few need. spark/test builds and tests its module. -->
    <profile>
      <id>spark</id>
      <modules>
        <module>spark</module>
      </modules>
    </profile>

    <!-- The formatter and the linters. The launchers build with -Dquick, which leaves them out. -->
    <profile>
      <id>checks</id>
      <activation>
        <property>
          <name>!quick</name>
        </property>
      </activation>
      <properties>
        <error-prone.flags>-Xplugin:ErrorProne -XepExcludedPaths:.*/generated-sources/.*</error-prone.flags>
        <maven.compiler.failOnWarning>true</maven.compiler.failOnWarning>
        <format.mode>--dry-run --set-exit-if-changed</format.mode>
      </properties>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-compiler-plugin</artifactId>
            <configuration>
              <fork>true</fork>
              <showWarnings>true</showWarnings>
              <annotationProcessorPaths combine.children="append">
                <path>
                  <groupId>com.google.errorprone</groupId>
                  <artifactId>error_prone_core</artifactId>
                  <version>${error-prone.version}</version>
                </path>
                <path>
                  <groupId>com.uber.nullaway</groupId>
                  <artifactId>nullaway</artifactId>
                  <version>${nullaway.version}</version>
                </path>
              </annotationProcessorPaths>
              <compilerArgs combine.children="append">
                <!-- "exports" wants JSpecify required transitively, and then users could not compile without it. -->
                <arg>-Xlint:all,-exports,-try,-path,-requires-automatic,-processing</arg>
                <arg>-XDcompilePolicy=simple</arg>
                <arg>--should-stop=ifError=FLOW</arg>
                <arg>-J-XX:TieredStopAtLevel=1</arg>
                <arg>-J-XX:+UseSerialGC</arg>
                <arg>-J--add-exports=jdk.compiler/com.sun.tools.javac.api=ALL-UNNAMED</arg>
                <arg>-J--add-exports=jdk.compiler/com.sun.tools.javac.file=ALL-UNNAMED</arg>
                <arg>-J--add-exports=jdk.compiler/com.sun.tools.javac.main=ALL-UNNAMED</arg>
                <arg>-J--add-exports=jdk.compiler/com.sun.tools.javac.model=ALL-UNNAMED</arg>
                <arg>-J--add-exports=jdk.compiler/com.sun.tools.javac.parser=ALL-UNNAMED</arg>
                <arg>-J--add-exports=jdk.compiler/com.sun.tools.javac.processing=ALL-UNNAMED</arg>
                <arg>-J--add-exports=jdk.compiler/com.sun.tools.javac.tree=ALL-UNNAMED</arg>
                <arg>-J--add-exports=jdk.compiler/com.sun.tools.javac.util=ALL-UNNAMED</arg>
                <arg>-J--add-opens=jdk.compiler/com.sun.tools.javac.code=ALL-UNNAMED</arg>
                <arg>-J--add-opens=jdk.compiler/com.sun.tools.javac.comp=ALL-UNNAMED</arg>
              </compilerArgs>
            </configuration>
            <executions>
              <execution>
                <id>default-compile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <arg>${error-prone.flags} -Xep:NullAway:ERROR -XepOpt:NullAway:OnlyNullMarked=true -XepOpt:NullAway:JSpecifyMode=true</arg>
                  </compilerArgs>
                </configuration>
              </execution>
              <execution>
                <id>default-testCompile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <arg>${error-prone.flags} -Xep:NullAway:OFF</arg>
                  </compilerArgs>
                </configuration>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <artifactId>maven-antrun-plugin</artifactId>
            <inherited>false</inherited>
            <executions>
              <execution>
                <id>list-sources</id>
                <phase>initialize</phase>
                <goals>
                  <goal>run</goal>
                </goals>
                <configuration>
                  <target>
                    <pathconvert property="sources" pathsep="${line.separator}">
                      <fileset dir="${project.basedir}" includes="**/*.java" excludes="**/target/**"/>
                      <map from="${project.basedir}${file.separator}" to=""/>
                    </pathconvert>
                    <echo file="${project.build.directory}/sources.txt" message="${sources}"/>
                  </target>
                </configuration>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <groupId>org.codehaus.mojo</groupId>
            <artifactId>exec-maven-plugin</artifactId>
            <inherited>false</inherited>
            <executions>
              <execution>
                <id>google-java-format</id>
                <phase>initialize</phase>
                <goals>
                  <goal>exec</goal>
                </goals>
                <configuration>
                  <executable>java</executable>
                  <commandlineArgs>-XX:TieredStopAtLevel=1 -jar target/google-java-format.jar ${format.mode} @target/sources.txt</commandlineArgs>
                </configuration>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <artifactId>maven-dependency-plugin</artifactId>
            <executions>
              <execution>
                <id>fetch-formatter</id>
                <inherited>false</inherited>
                <phase>validate</phase>
                <goals>
                  <goal>copy</goal>
                </goals>
                <configuration>
                  <artifactItems>
                    <artifactItem>
                      <groupId>com.google.googlejavaformat</groupId>
                      <artifactId>google-java-format</artifactId>
                      <version>${google-java-format.version}</version>
                      <classifier>all-deps</classifier>
                      <outputDirectory>${project.build.directory}</outputDirectory>
                      <destFileName>google-java-format.jar</destFileName>
                    </artifactItem>
                  </artifactItems>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>

    <!-- Classes that were not linted are kept apart, or the next full build would find nothing to do. -->
    <profile>
      <id>quick</id>
      <activation>
        <property>
          <name>quick</name>
        </property>
      </activation>
      <properties>
        <classes.folder>quick-classes</classes.folder>
      </properties>
    </profile>

    <!-- Adds source and Javadoc jars, and fails if a module declares a dependency that it does not use. -->
    <profile>
      <id>release</id>
      <properties>
        <toolchain.jdk.version>[25,)</toolchain.jdk.version>
      </properties>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-source-plugin</artifactId>
            <version>3.4.0</version>
            <executions>
              <execution>
                <phase>prepare-package</phase>
                <goals>
                  <goal>jar-no-fork</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <artifactId>maven-javadoc-plugin</artifactId>
            <version>3.12.0</version>
            <executions>
              <execution>
                <phase>prepare-package</phase>
                <goals>
                  <goal>jar</goal>
                </goals>
                <configuration>
                  <!-- As with the jar plugin, a JDK 17 that runs Maven cannot read our module descriptors. -->
                  <legacyMode>true</legacyMode>
                  <sourceFileExcludes>
                    <sourceFileExclude>module-info.java</sourceFileExclude>
                    <sourceFileExclude>**/internal/**</sourceFileExclude>
                  </sourceFileExcludes>
                  <doclint>all,-missing</doclint>
                  <notimestamp>true</notimestamp>
                  <quiet>true</quiet>
                  <detectOfflineLinks>false</detectOfflineLinks>
                  <additionalOptions>
                    <option>--no-fonts</option>
                    <option>--patch-module 'java.base=${foreign.api}'</option>
                    <option>--class-path '${project.build.outputDirectory}${path.separator}${compile.classpath}'</option>
                  </additionalOptions>
                  <additionalJOption>-J-XX:TieredStopAtLevel=1</additionalJOption>
                </configuration>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <artifactId>maven-dependency-plugin</artifactId>
            <executions>
              <execution>
                <id>class-path-for-javadoc</id>
                <phase>compile</phase>
                <goals>
                  <goal>build-classpath</goal>
                </goals>
                <configuration>
                  <includeScope>compile</includeScope>
                  <outputProperty>compile.classpath</outputProperty>
                </configuration>
              </execution>
              <execution>
                <id>find-unused</id>
                <phase>package</phase>
                <goals>
                  <goal>analyze-only</goal>
                </goals>
                <configuration>
                  <failOnWarning>true</failOnWarning>
                  <ignoreNonCompile>true</ignoreNonCompile>
                  <ignoreAllNonTestScoped>true</ignoreAllNonTestScoped>
                  <ignoredUsedUndeclaredDependencies>*</ignoredUsedUndeclaredDependencies>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>

    <!-- usage-tests/oldest tests the jars of an earlier build with this. -->
    <profile>
      <id>oldest</id>
      <properties>
        <netty.version>${oldest.netty.version}</netty.version>
      </properties>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-surefire-plugin</artifactId>
            <configuration>
              <classesDirectory>${project.build.directory}/${project.build.finalName}.jar</classesDirectory>
              <reportNameSuffix>oldest</reportNameSuffix>
            </configuration>
          </plugin>
        </plugins>
      </build>
    </profile>

    <!-- benchmarks/run builds with -Dpeers. -->
    <profile>
      <id>peers</id>
      <activation>
        <property>
          <name>peers</name>
        </property>
      </activation>
      <modules>
        <module>benchmarks/djl</module>
      </modules>
    </profile>

    <!-- mvn -N -Pformat initialize rewrites the sources instead of checking them. -->
    <profile>
      <id>format</id>
      <properties>
        <format.mode>--replace</format.mode>
      </properties>
    </profile>
  </profiles>
</project>
